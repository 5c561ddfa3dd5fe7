<B><R k="A" plant="N" n="1000"/><R k="B" plant="S" n="1001"/><R k="C" plant="W" n="1002"/><R k="A" plant="N" n="1003"/><R k="D" plant="N" n="1004"/></B>
