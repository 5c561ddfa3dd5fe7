<B><Payment k="7"/></B>
