<B><R k="A" plant="N" n="later"/></B>
