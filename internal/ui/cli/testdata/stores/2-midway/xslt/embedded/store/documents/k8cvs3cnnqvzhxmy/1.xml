<?xml version="1.0" encoding="UTF-8"?>
<B><R k="C" plant="N" n="2000"/><R k="C" plant="N" n="2002"/></B>
