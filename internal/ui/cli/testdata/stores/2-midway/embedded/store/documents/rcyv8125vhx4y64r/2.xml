<?xml version="1.0" encoding="UTF-8"?>
<B><R k="B" n="1001"/></B>
