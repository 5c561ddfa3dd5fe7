<?xml version="1.0" encoding="UTF-8"?>
<B><R k="A" plant="N" n="1000"/><R k="A" plant="N" n="1002"/></B>
