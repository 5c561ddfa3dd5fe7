package state

import (
	"testing"
)

func TestAResendTakesTheFieldsAndCountOfTheVersionThatItRepeats(t *testing.T) {
	first := &Delivery{ID: "b-1", Message: Message{Records: 2}, Progress: Progress{State: Delivered}}
	first.Document, first.Fields = &Document{SHA256: "old"}, map[string]string{"plant": "N"}
	repaired, next := first.SendAgain(Event{}, "x"), first.SendAgain(Event{}, "y")
	repaired.Document, repaired.Repair, repaired.Fields = &Document{SHA256: "new"}, &Repair{Records: 1}, map[string]string{"plant": "S"}
	if !next.Repeat(repaired) || next.Holds() != 1 || next.Fields["plant"] != "S" || next.Repeat(repaired) {
		t.Errorf("the next resend is %+v", next)
	}
}

func TestAResendThatARestoreForgotLeavesItsKeysToNoOther(t *testing.T) {
	keys := map[string]bool{}
	for _, random := range []string{"before", "after"} {
		restored := &Delivery{ID: "b-1", Progress: Progress{State: Delivered}}
		resend := restored.SendAgain(Event{}, random)
		keys[resend.Facts(ToDestination, Document{}).IdempotencyKey] = true
		keys[resend.RouteTo([]string{"erp"}, Event{})[0].Facts(ToDestination, Document{}).IdempotencyKey] = true
	}
	if len(keys) != 4 {
		t.Errorf("the keys are %v", keys)
	}
}

func TestAResendInAConvoyThatEndsGetsAFileOfItsOwn(t *testing.T) {
	m := &Delivery{ID: "b-1", Message: Message{Generation: 2}, Way: Way{Sequence: 3}}
	if first, again := m.FileName(".xml"), m.SendAgain(Event{}, "").FileName(".xml"); first != "2-3.xml" || again != "2-3-resend1.xml" {
		t.Errorf("the files are %s and %s", first, again)
	}
}

func TestARoutesCopyHasTheDocumentAndStartsAfresh(t *testing.T) {
	d := &Delivery{ID: "b-1", Content: Content{Document: &Document{}}, Way: Way{Position: 7}, Progress: Progress{State: Ready, Step: 2, Tries: Tries{Failed: 3}}}
	c := d.RouteTo([]string{"erp"}, Event{})[0]
	if c.ID != "b-1.erp" || c.Parent != d.ID || c.Purpose != ForRoute || c.Document != d.Document {
		t.Errorf("the copy is %+v", c)
	}
	if c.Way != (Way{Route: "erp"}) || c.State != Ready || c.Step != 0 || c.Tries.Failed != 0 {
		t.Errorf("the copy starts with %+v and %+v", c.Way, c.Progress)
	}
}

func TestAMessageIsDeliveredOnlyWhenEveryRouteHasDeliveredIt(t *testing.T) {
	for _, first := range []DeliveryState{Delivered, Skipped} {
		d := &Delivery{ID: "b-1", Progress: Progress{State: Ready}}
		copies := d.RouteTo([]string{"erp", "archive"}, Event{})
		copies[0].Finish(first, Event{})
		if d.RouteFinished(copies[0], Event{}); d.State != Routed {
			t.Errorf("with one route %s and one to go, it is %s", first, d.State)
		}
		copies[1].Finish(Delivered, Event{})
		if d.RouteFinished(copies[1], Event{}); d.State != first {
			t.Errorf("with one route %s and one delivered, it is %s", first, d.State)
		}
	}
}
