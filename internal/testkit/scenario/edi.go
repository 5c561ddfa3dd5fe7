package scenario

import (
	"fmt"
	"strconv"
	"strings"
)

// controlNumber returns an element of a message's first segment, which must be a new control number.
func (c *Case) controlNumber(message, separator string, element int) int {
	c.Helper()
	elements := strings.Split(strings.ReplaceAll(message, "'", separator), separator)
	c.Equal("the message has a header", len(elements) > element, true)
	number, err := strconv.Atoi(elements[element])
	c.Must(err)
	c.Equal("the digits of its control number", len(strconv.Itoa(number)), 9)
	return number
}

func x12Interchange(c *Case) {
	const a, b, again = "ST*850*1~BEG*00*SA*A~SE*3*1~", "ST*850*2~BEG*00*SA*B~SE*3*2~", "ST*850*3~BEG*00*SA*A~SE*3*3~"
	interchange := func(control int, sets ...string) string {
		return fmt.Sprintf("ISA*00*          *00*          *ZZ*MILL           *ZZ*SHOP           *260504*0900*U*00401*%09d*0*T*>~"+
			"GS*PO*MILL*SHOP*20260504*0900*%[1]d*X*004010~%sGE*%d*%[1]d~IEA*1*%09[1]d~", control, strings.Join(sets, ""), len(sets))
	}
	upload := func(file string) string { return c.Upload(c.File("orders.edi", file)) }
	c.Delivered(upload(interchange(31, a, b, again)), upload(interchange(32, a, b)), upload(interchange(33, a, again)))

	outbox := c.Outbox()
	first, second := c.controlNumber(outbox["A/1.edi"], "*", 13), c.controlNumber(outbox["A/2.edi"], "*", 13)
	c.Equal("the outbox", outbox, map[string]string{
		"A/1.edi": interchange(first, a, again), "B/1.edi": interchange(first+1, b),
		"A/2.edi": interchange(second, a), "B/2.edi": interchange(second+1, b),
		"A/3.edi": interchange(33, a, again),
	})
	c.Equal("the second file has numbers of its own", second > first+1, true)
}

func edifactInterchange(c *Case) {
	const a, b = "UNH+1+ORDERS'BGM+220+A'FTX+l?'\xe9t\xe9'UNT+4+1'", "UNH+2+ORDERS'BGM+220+B'UNT+3+2'"
	interchange := func(control int, messages ...string) string {
		return fmt.Sprintf("UNB+UNOC:3+MILL+SHOP+260504:0900+%d'%sUNZ+%d+%[1]d'", control, strings.Join(messages, ""), len(messages))
	}
	c.Delivered(c.Upload(c.File("orders.edi", interchange(31, a, b))))
	outbox := c.Outbox()
	first := c.controlNumber(outbox["A/1.edi"], "+", 5)
	c.Equal("the outbox", outbox, map[string]string{"A/1.edi": interchange(first, a), "B/1.edi": interchange(first+1, b)})
}
