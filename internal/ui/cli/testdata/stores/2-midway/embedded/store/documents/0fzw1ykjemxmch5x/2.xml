<?xml version="1.0" encoding="UTF-8"?>
<B><Order k="8"/></B>