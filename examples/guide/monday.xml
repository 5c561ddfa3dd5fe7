<Orders>
  <Line order="PO-1" plant="N"><Article>007</Article><Quantity>4</Quantity></Line>
  <Line order="PO-2" plant="S"><Article>012</Article><Quantity>1</Quantity></Line>
  <Line order="PO-1" plant="N"><Article>031</Article><Quantity>9</Quantity></Line>
  <Line order="PO-3" plant="N"><Article>007</Article><Quantity>6</Quantity></Line>
</Orders>
