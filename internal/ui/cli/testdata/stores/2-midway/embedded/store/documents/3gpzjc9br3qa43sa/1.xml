<?xml version="1.0" encoding="UTF-8"?>
<B><R k="A" n="1000"/></B>
