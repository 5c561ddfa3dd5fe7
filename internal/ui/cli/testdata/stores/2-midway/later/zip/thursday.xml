<B><R k="A" n="later"/></B>
