<?xml version="1.0" encoding="UTF-8"?>
<Shipment><B><Order k="8"/></B><B><Payment k="8"/></B></Shipment>
