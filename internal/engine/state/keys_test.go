package state

import (
	"testing"
)

// Receivers have stored these keys. If a spelling changes, a retry after an upgrade is a second order.
func TestIdempotencyKeys_KeepTheirSpelling(t *testing.T) {
	order := func(s DeliveryState, keys Keys) *Delivery {
		return &Delivery{ID: "b-1", Message: Message{ID: "b-1", Batch: "b", Key: "A", Type: "order", Records: 2}, Progress: Progress{State: s}, Keys: keys}
	}
	refused := func(call, sha256 string) Keys { return Keys{Refused: map[string]string{call: sha256}} }
	for _, test := range []struct {
		name       string
		delivery   *Delivery
		call, want string
	}{
		{"to the destination", order(Ready, Keys{}), ToDestination, "b-1-93wnbrcpt1sp08kf-to"},
		{"to a step", order(Assembled, Keys{}), positionKey(2, 1), "b-1-93wnbrcpt1sp08kf-step2.1"},
		{"along a route", order(Ready, Keys{}).RouteTo([]string{"erp"}, Event{})[0], ToDestination, "b-1.erp-93wnbrcpt1sp08kf-to"},
		{"a resend", order(Delivered, Keys{}).SendAgain(Event{}, "x"), ToDestination, "b-1.1-93wnbrcpt1sp08kf-to-dnpgzymf"},
		{"a repair", order(Ready, Keys{Revision: 2, Nonce: "n"}), ToDestination, "b-1-93wnbrcpt1sp08kf-to-r2-n"},
		{"the document that was refused", order(Ready, refused("to", "this")), ToDestination, "b-1-93wnbrcpt1sp08kf-to"},
		{"another than was refused", order(Ready, refused("to", "that")), ToDestination, "b-1-93wnbrcpt1sp08kf-to-mynevgkd"},
		{"another than a step refused", order(Ready, refused("step1.1", "that")), ToDestination, "b-1-93wnbrcpt1sp08kf-to"},
	} {
		if got := test.delivery.Facts(test.call, Document{SHA256: "this"}).IdempotencyKey; got != test.want {
			t.Errorf("%s: got %s, want %s", test.name, got, test.want)
		}
	}
}
