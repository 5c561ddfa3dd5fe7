<?xml version="1.0" encoding="UTF-8"?>
<B><Payment k="8"/></B>