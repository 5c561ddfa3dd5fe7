package input

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"math/bits"
	"slices"
)

// Deflate64 is Deflate (RFC 1951) with a window of 64 KiB, two more distance codes, and 16 extra
// bits for the last length code. Windows uses it for big files.
const (
	window64    = 64 << 10
	maxCodeBits = 15
	tableBits   = 10
	endOfBlock  = 256
	lastLength  = 285
)

var errDeflate64 = errors.New("not Deflate64")

// huffman is a canonical Huffman code.
type huffman struct {
	short   [1 << tableBits]uint16 // by the next bits: symbol<<4 | length, or zero for a longer code
	counts  [maxCodeBits + 1]int   // of the codes of each length
	symbols [288]uint16            // in the order of their codes
}

// build reports false if the lengths ask for more codes than there are.
func (h *huffman) build(lengths []uint8) bool {
	*h = huffman{}
	for _, length := range lengths {
		h.counts[length]++
	}
	h.counts[0] = 0
	var code, index [maxCodeBits + 1]int
	for n := 1; n <= maxCodeBits; n++ {
		code[n], index[n] = (code[n-1]+h.counts[n-1])<<1, index[n-1]+h.counts[n-1]
		if code[n]+h.counts[n] > 1<<n {
			return false
		}
	}
	for symbol, n := range lengths {
		if n == 0 {
			continue
		}
		for i := int(bits.Reverse16(uint16(code[n])) >> (16 - n)); n <= tableBits && i < len(h.short); i += 1 << n {
			h.short[i] = uint16(symbol)<<4 | uint16(n)
		}
		h.symbols[index[n]] = uint16(symbol)
		code[n]++
		index[n]++
	}
	return true
}

// deflate64Reader unpacks a stream in a few windows' memory. It may read past the stream's end.
type deflate64Reader struct {
	in    *bufio.Reader
	bits  uint64
	held  int // how many of bits
	out   []byte
	given int // how much of out has been read, and is kept only as the window
	err   error

	inBlock, final      bool
	literals, distances huffman
}

func (d *deflate64Reader) Read(p []byte) (int, error) {
	for d.given == len(d.out) && d.err == nil {
		if d.given > 3*window64 {
			d.out, d.given = append(d.out[:0], d.out[d.given-window64:]...), window64
		}
		switch {
		case d.inBlock:
			d.decode()
		case d.final:
			d.err = io.EOF
		default:
			d.startBlock()
		}
	}
	if d.err != nil {
		return 0, d.err
	}
	n := copy(p, d.out[d.given:])
	d.given += n
	return n, nil
}

func (d *deflate64Reader) fail() { d.err = cmp.Or(d.err, errDeflate64) }

func (d *deflate64Reader) fill() {
	for d.held <= 56 {
		b, err := d.in.ReadByte()
		if err != nil {
			return // take finds too few bits
		}
		d.bits |= uint64(b) << d.held
		d.held += 8
	}
}

func (d *deflate64Reader) take(n int) int {
	if d.held < n {
		if d.fill(); d.held < n {
			d.fail()
			return 0
		}
	}
	value := int(d.bits & (1<<n - 1))
	d.bits, d.held = d.bits>>n, d.held-n
	return value
}

func (d *deflate64Reader) symbol(h *huffman) int {
	if d.held < tableBits {
		d.fill()
	}
	if entry := int(h.short[d.bits%(1<<tableBits)]); entry != 0 {
		d.take(entry & 15)
		return entry >> 4
	}
	code, index := 0, 0 // code counts from the first of its length
	for _, count := range h.counts[1:] {
		if code = code<<1 | d.take(1); code < count {
			return int(h.symbols[index+code])
		}
		code, index = code-count, index+count
	}
	d.fail()
	return 0
}

// fixedLengths are those of the 288 literal and 32 distance codes of a block that states none.
var fixedLengths = slices.Concat(slices.Repeat([]uint8{8}, 144), slices.Repeat([]uint8{9}, 112),
	slices.Repeat([]uint8{7}, 24), slices.Repeat([]uint8{8}, 8), slices.Repeat([]uint8{5}, 32))

func (d *deflate64Reader) startBlock() {
	const stored, fixed, dynamic = 0, 1, 2
	d.final = d.take(1) == 1
	switch d.take(2) {
	case stored:
		d.take(d.held % 8)
		size := d.take(16)
		if d.take(16) != size^0xffff {
			d.fail()
		}
		for ; size > 0 && d.err == nil; size-- {
			d.out = append(d.out, byte(d.take(8)))
		}
	case fixed:
		d.useCodes(fixedLengths, 288)
	case dynamic:
		d.readCodes()
	default:
		d.fail()
	}
}

func (d *deflate64Reader) useCodes(lengths []uint8, literals int) {
	if d.inBlock = d.literals.build(lengths[:literals]) && d.distances.build(lengths[literals:]); !d.inBlock {
		d.fail()
	}
}

func (d *deflate64Reader) readCodes() {
	literals, distances, stated := d.take(5)+257, d.take(5)+1, d.take(4)+4
	var first [19]uint8
	for _, i := range []int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}[:stated] {
		first[i] = uint8(d.take(3))
	}
	var code huffman
	if !code.build(first[:]) {
		d.fail()
	}
	lengths := make([]uint8, 0, literals+distances)
	for len(lengths) < literals+distances && d.err == nil {
		switch symbol := d.symbol(&code); {
		case symbol < 16:
			lengths = append(lengths, uint8(symbol))
		case symbol == 17:
			lengths = append(lengths, make([]uint8, 3+d.take(3))...)
		case symbol == 18:
			lengths = append(lengths, make([]uint8, 11+d.take(7))...)
		case len(lengths) > 0:
			lengths = append(lengths, slices.Repeat(lengths[len(lengths)-1:], 3+d.take(2))...)
		default:
			d.fail()
		}
	}
	if len(lengths) != literals+distances {
		d.fail()
		return
	}
	d.useCodes(lengths, literals)
}

// decode adds about a window of the block to out, or the rest of it.
func (d *deflate64Reader) decode() {
	for len(d.out)-d.given < window64 && d.err == nil {
		switch symbol := d.symbol(&d.literals); {
		case symbol < endOfBlock:
			d.out = append(d.out, byte(symbol))
		case symbol == endOfBlock:
			d.inBlock = false
			return
		case symbol < lastLength:
			d.repeat(3 + d.number(symbol-endOfBlock-1, 2))
		case symbol == lastLength:
			d.repeat(3 + d.take(16))
		default:
			d.fail()
		}
	}
}

// number reads a length or distance, counted from the least. Each 1<<step codes take one more extra bit.
func (d *deflate64Reader) number(code, step int) int {
	extra := code>>step - 1
	if extra <= 0 {
		return code
	}
	return (1<<step|code&(1<<step-1))<<extra + d.take(extra)
}

func (d *deflate64Reader) repeat(length int) {
	from := len(d.out) - 1 - d.number(d.symbol(&d.distances), 1)
	if from < 0 {
		d.fail()
		return
	}
	for end := len(d.out) + length; len(d.out) < end; {
		d.out = append(d.out, d.out[from:min(len(d.out), from+end-len(d.out))]...)
	}
}
