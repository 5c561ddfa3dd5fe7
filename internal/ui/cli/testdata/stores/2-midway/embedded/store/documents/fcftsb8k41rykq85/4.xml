<?xml version="1.0" encoding="UTF-8"?>
<B><R k="D" plant="N" n="1004"/></B>
