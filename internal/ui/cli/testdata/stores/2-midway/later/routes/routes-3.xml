<B><R k="A" plant="N" n="later"/><R k="B" plant="S" n="later"/><R k="C" plant="W" n="later"/></B>
