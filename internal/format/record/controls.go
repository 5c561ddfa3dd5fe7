package record

import "github.com/debatch/debatch/internal/flow"

// Every new control number has nine digits: the most that X12 allows, and far above those of a
// sender that counts from 1. After the last comes the first again.
const (
	lowestControl = 100_000_000
	controlCount  = 900_000_000
)

// Controls are the control numbers of the envelopes that were cut to make some messages.
// The zero value gives none, so every envelope keeps the number that it has.
//
// The run holds each message's first number, in order, then each one's second, and so on.
// So a message's numbers depend only on its ordinal, and are the same whenever it is written.
type Controls struct {
	// First starts the run. It only grows from file to file: Number makes it wrap around.
	First    int64
	Messages int
}

// Of returns the numbers of one of the messages.
func (c Controls) Of(ordinal int) Controls {
	if c.First != 0 {
		c.First += int64(ordinal)
	}
	return c
}

// Number returns one of a message's numbers. The index is from 0.
func (c Controls) Number(index int) int64 {
	return lowestControl + (c.First-lowestControl+int64(index)*int64(c.Messages))%controlCount
}

// ControlNeed is what a file's messages need of control numbers. The zero value is none.
type ControlNeed struct {
	Count int64
	// Seed is where to start if no earlier file has had numbers. It comes from the file's text.
	Seed int64
}

// ControlSeed makes a ControlNeed's Seed of a checksum.
func ControlSeed(checksum uint32) int64 { return lowestControl + int64(checksum)%controlCount }

// NeedsControls says what a file needs, given a reading with what was found in it.
func (f Format) NeedsControls(reading flow.Reading, read Progress) ControlNeed {
	if f.ControlNeed == nil {
		return ControlNeed{}
	}
	return f.ControlNeed(reading, read)
}
