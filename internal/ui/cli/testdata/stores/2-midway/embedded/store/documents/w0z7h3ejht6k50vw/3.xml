<?xml version="1.0" encoding="UTF-8"?>
<B><R k="C" plant="W" n="2002"/></B>
