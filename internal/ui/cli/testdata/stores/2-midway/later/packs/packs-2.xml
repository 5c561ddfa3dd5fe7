<B><R k="C" n="later"/></B>
