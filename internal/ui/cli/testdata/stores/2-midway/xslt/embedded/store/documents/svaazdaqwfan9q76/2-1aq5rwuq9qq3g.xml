<Order id="B" plant="S"><Line>1001</Line></Order>
