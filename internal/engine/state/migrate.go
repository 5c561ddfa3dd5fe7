package state

import (
	"strconv"
	"strings"
)

// This file is all that package state knows of stored formats 1 and 2.

// Migrate completes a delivery that was decoded from an earlier format. Those told what it was only
// by the spelling of its id, and had a type of their own for a notice.
func (d *Delivery) Migrate() {
	if d.Notice == nil {
		d.explainID()
		d.Merged = !strings.HasPrefix(d.ID, d.Batch+"-")
		d.Unchecked = !d.Merged
		return
	}
	d.Notify(*d.Notice)
	if d.Suspension != nil {
		d.move(suspend)
	}
}

// explainID fills in what a delivery's id tells.
func (d *Delivery) explainID() {
	parts := strings.Split(d.ID, ".")
	d.Purpose, d.Message.ID, d.Parent = First, parts[0], strings.Join(parts[:len(parts)-1], ".")
	for _, part := range parts[1:] {
		if resend, err := strconv.Atoi(part); err == nil {
			d.Purpose, d.Resend = ForResend, resend
		} else {
			d.Purpose, d.Route = ForRoute, part
		}
	}
}

// StepsOfFormat1 works out the steps of a delivery that stored only how many it had finished.
// Its history names the endpoints that it has called.
func StepsOfFormat1(finished int, history []Event) (s Steps) {
	called := map[int][]string{}
	position := 0
	for _, e := range history {
		if e.Step == 0 {
			continue
		}
		if e.Kind != EventStepDone && position == len(called[e.Step]) {
			called[e.Step] = append(called[e.Step], e.Endpoint)
		} else if e.Kind != EventStepDone {
			called[e.Step][position] = e.Endpoint
		}
		// A step of several calls starts again after a failure.
		position++
		if e.Kind != EventCalled {
			position = 0
		}
	}
	for step := 1; step <= finished+1; step++ {
		for i, address := range called[step] {
			s.Calls = append(s.Calls, StepCall{Address: address, Key: positionKey(step, i+1), Done: step <= finished})
		}
	}
	return s
}
