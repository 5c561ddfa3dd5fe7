package edi

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/option"
)

// controlWidth is that of a new control number.
const controlWidth = 9

type options struct {
	ControlNumbers string `json:"control_numbers,omitempty" yaml:"control_numbers"`
}

// renumbers reports whether the envelopes that a flow cuts get control numbers of their own.
func renumbers(reading flow.Reading) (bool, error) {
	o := option.Of[options](reading.Options)
	switch {
	case o.ControlNumbers != "" && o.ControlNumbers != "new" && o.ControlNumbers != "keep":
		return false, fmt.Errorf("control_numbers cannot be %q: use new or keep", o.ControlNumbers)
	case o.ControlNumbers != "" && reading.NoEnvelope:
		return false, errors.New("control_numbers has no effect with envelope: none, which leaves out the segments that hold them: remove one of the two")
	}
	return o.ControlNumbers != "keep" && !reading.NoEnvelope && !reading.Predates(3), nil
}

// controlNeed allows each message a number for as many groups as any one may have a part of.
// Its interchange shares the first, as receivers count interchanges and groups apart.
func controlNeed(reading flow.Reading, read record.Progress) record.ControlNeed {
	if renumbered, _ := renumbers(reading); !renumbered { // the reading has been validated
		return record.ControlNeed{}
	}
	found, messages := foundIn(reading), int64(read.Messages)
	groups := min(found.Groups, read.Records-read.SetAside-read.Filtered-messages+1)
	if reading.Limit.Records > 0 {
		groups = min(groups, reading.Limit.Records)
	}
	return record.ControlNeed{Count: messages * max(groups, 1), Seed: record.ControlSeed(found.Checksum)}
}

// renumbering returns the dialect of a flow that gives its messages control numbers, or else nil.
func renumbering(reading flow.Reading) *dialect {
	if renumbered, _ := renumbers(reading); !renumbered { // the reading has been validated
		return nil
	}
	return dialects[reading.Format]
}

// IsRenumbered reports whether a place holds a control number that a flow's messages may not share with their file.
func IsRenumbered(reading flow.Reading, text string) bool {
	d := renumbering(reading)
	if d == nil {
		return false
	}
	at := (&rules{dialect: d}).parse("", text)
	return at.tag == d.interchange.header && at.element == d.interchange.control || at.tag == d.group.header && at.element == d.group.control
}

// GivenNumbers lists the control numbers of a message's interchanges, and of its groups, if its flow
// gives it any. With a fault in the message, it returns those that come before.
func GivenNumbers(message record.Source, reading flow.Reading) (numbers [2][]string, err error) {
	d := renumbering(reading)
	if d == nil {
		return numbers, nil
	}
	s, err := d.open(message, d.everySet(reading.OutputEncoding), nil)
	if err != nil {
		return numbers, err
	}
	err = record.Each(s, func(event *record.Event) error {
		if depth := len(s.Scopes) - 1; event.Kind == record.Open {
			numbers[depth] = append(numbers[depth], string(s.control([...]level{d.interchange, d.group}[depth], s.Scopes[depth].Header)))
		}
		return nil
	})
	return numbers, err
}

// control returns the control number in a header.
func (s *scanner) control(l level, header []byte) []byte {
	return s.Separators.value(header, place{element: l.control})
}

// room returns marks that take the space which a new number may add to a header and its trailer,
// so that the splitter counts it against message.bytes.
func (s *scanner) room(l level, header []byte) []byte {
	if !s.renumbers || s.Limit.Bytes == 0 {
		return nil
	}
	return bytes.Repeat([]byte(mark), 2*max(controlWidth-len(s.control(l, header)), 0))
}
