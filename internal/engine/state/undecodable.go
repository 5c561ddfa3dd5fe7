package state

import (
	"strconv"
	"strings"
)

// CauseUndecodable is why a delivery whose row cannot be decoded counts as suspended.
const CauseUndecodable = "its row in the table cannot be decoded"

// Undecodable stands in for a delivery whose row cannot be decoded, so that it holds up only what
// any suspended one would. It knows just what its id tells.
func Undecodable(id string, row []byte, cause error) Delivery {
	why := Suspension{Cause: CauseUndecodable, Detail: cause.Error() + ": skip it, and upload its records again"}
	d := Delivery{ID: id, Meta: Meta{Undecoded: &row}, Progress: Progress{State: Suspended, Suspension: &why}}
	d.Log(Event{Kind: EventSuspended, Text: why.String()})
	d.explainID()
	batch, number, _ := strings.Cut(d.Message.ID, "-")
	ordinal, _ := strconv.Atoi(number)
	d.Batch, d.Ordinal = batch, ordinal-1
	return d
}

// Unlisted reports whether the delivery is undecodable, and must be saved for operators to find it.
func (d *Delivery) Unlisted() bool { return d.Undecoded != nil && d.Lane != LaneSuspended }
