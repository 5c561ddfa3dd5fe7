<Orders>
  <Line order="PO-1" plant="N"><Article>044</Article><Quantity>two</Quantity></Line>
  <Line order="PO-2" plant="S"><Article>031</Article><Quantity>5</Quantity></Line>
</Orders>
