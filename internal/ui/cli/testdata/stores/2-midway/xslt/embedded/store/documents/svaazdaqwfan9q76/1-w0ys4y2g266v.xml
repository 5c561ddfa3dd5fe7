<Order id="A" plant="N"><Line>1000</Line><Line>1002</Line></Order>
