<?xml version="1.0" encoding="UTF-8"?>
<B><R k="D" n="2001"/></B>
