<B><R k="A" plant="N" n="2000"/><R k="B" plant="S" n="2001"/><R k="C" plant="W" n="2002"/></B>
