package split

import (
	"encoding/binary"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/record"
)

// Fields are a message's field values in the flow's order, each after its length in 16 bits.
// This is a stored format.
type Fields []byte

// MaxFieldsBytes is the most that one message's Fields can be.
const MaxFieldsBytes = record.MaxFields * (2 + record.MaxFieldBytes)

func (f Fields) append(values [][]byte) Fields {
	for _, value := range values {
		f = append(binary.LittleEndian.AppendUint16(f, uint16(len(value))), value...)
	}
	return f
}

// all yields each value with its index.
func (f Fields) all(yield func(int, []byte) bool) {
	for i := 0; len(f) >= 2; i++ {
		end := min(2+int(binary.LittleEndian.Uint16(f)), len(f))
		if !yield(i, f[2:end]) {
			return
		}
		f = f[end:]
	}
}

// Map gives the values under their names. It is nil for a flow with no fields.
func (f Fields) Map(fields []flow.Field) map[string]string {
	if len(fields) == 0 {
		return nil
	}
	values := make(map[string]string, len(fields))
	for i, value := range f.all {
		if i < len(fields) {
			values[fields[i].Name] = string(value)
		}
	}
	return values
}

// Spread is a flow.Spread with a bit for each field.
type Spread struct {
	Mixed    uint32
	Disputed bool
}

// Int is the stored form, which SpreadOf reads.
func (s Spread) Int() int64 {
	if s.Disputed {
		return int64(s.Mixed)<<1 | 1
	}
	return int64(s.Mixed) << 1
}

// SpreadOf is the inverse of Spread.Int.
func SpreadOf(n int64) Spread { return Spread{Mixed: uint32(n >> 1), Disputed: n&1 != 0} }

// Named gives the fields their names.
func (s Spread) Named(fields []flow.Field) flow.Spread {
	named := flow.Spread{Disputed: s.Disputed}
	for i, field := range fields {
		if s.Mixed&(1<<i) != 0 {
			named.Mixed = append(named.Mixed, field.Name)
		}
	}
	return named
}
