package survey

import "strconv"

// numbers follows the values of a key for as long as all are whole numbers.
type numbers struct {
	other        bool // one was no whole number
	count        int64
	first, last  int64
	step         int64 // between the first two that differ
	least, most  int64
	fell, uneven bool
}

func (n *numbers) add(value []byte) {
	if n.other {
		return
	}
	v, err := strconv.ParseInt(string(value), 10, 64)
	if n.other = err != nil; n.other {
		return
	}
	if n.count++; n.count == 1 {
		n.first, n.last, n.least, n.most = v, v, v, v
	}
	if n.step == 0 {
		n.step = v - n.last
	}
	n.fell = n.fell || v < n.last
	n.uneven = n.uneven || v != n.first && v != n.last+n.step
	n.last, n.least, n.most = v, min(n.least, v), max(n.most, v)
}

// Pattern is what the order and size of a key's values suggest that they are.
type Pattern uint8

// The patterns.
const (
	NoPattern Pattern = iota
	// Counting values go 1, 2, 3 or 10, 20, 30.
	Counting
	// Restarting values count and then start again, as the numbers of each order's lines do.
	Restarting
	// Scattered values are in no order, and small or of very different sizes, as quantities are.
	Scattered
)

func (n *numbers) pattern() Pattern {
	counts := !n.uneven && (n.step == 1 || n.step == 10) && (n.first == 0 || n.first == n.step)
	switch {
	case n.other:
	case counts && n.fell:
		return Restarting
	case counts:
		return Counting
	case n.fell && (n.least <= 5 && n.most < 100 || n.most/10 > n.least):
		return Scattered
	}
	return NoPattern
}
