<?xml version="1.0"?>
<Export>
<Order id="A" plant="N">
 <Line n="0" item="paper"/>
 <Line n="1" item="board"/>
 <Line n="2" item="draft"/>
 <Line n="3" item="pulp"/>
</Order>
<Order id="B" plant="S">
 <Line n="4" item="paper"/>
 <Line n="5" item="board"/>
 <Line n="6" item="draft"/>
 <Line n="7" item="pulp"/>
</Order>
<Order id="C" plant="N">
 <Line n="8" item="paper"/>
 <Line n="9" item="board"/>
 <Line n="10" item="draft"/>
 <Line n="11" item="pulp"/>
</Order>
<Order id="A" plant="N">
 <Line n="12" item="paper"/>
 <Line n="13" item="board"/>
 <Line n="14" item="draft"/>
 <Line n="15" item="pulp"/>
</Order>
<Order id="B" plant="S">
 <Line n="16" item="paper"/>
 <Line n="17" item="board"/>
 <Line n="18" item="draft"/>
 <Line n="19" item="pulp"/>
</Order>
</Export>
