<B><R k="A" plant="N" n="1000"/><R k="B" plant="S" n="1001"/><R k="A" plant="N" n="1002"/></B>
