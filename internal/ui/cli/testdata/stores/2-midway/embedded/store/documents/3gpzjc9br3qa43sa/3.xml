<?xml version="1.0" encoding="UTF-8"?>
<B><R k="C" n="1002"/></B>
