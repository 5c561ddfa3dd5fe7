<B><R k="A" n="later"/><R k="B" n="later"/><R k="C" n="later"/><R k="D" n="later"/></B>
