<Orders>
  <Line order="PO-1" plant="N"><Article>012</Article><Quantity>3</Quantity></Line>
  <Line order="PO-3" plant="N"><Article>044</Article><Quantity>8</Quantity></Line>
</Orders>
