package state

import (
	"encoding/json"
	"fmt"
	"testing"
)

func TestMigrate(t *testing.T) {
	for stored, want := range map[string]string{
		`{"id":"b-1","batch":"b","state":"ready"}`:                                    `first of b-1 from "", ready, merged false`,
		`{"id":"b-1.north","batch":"b","route":"north","state":"assembled"}`:          `route of b-1 from "b-1", assembled, merged false`,
		`{"id":"b-1.north.2","batch":"b","route":"north","resend":2,"state":"ready"}`: `resend of b-1 from "b-1.north", ready, merged false`,
		`{"id":"b-1.2.north","batch":"b","route":"north","resend":2,"state":"ready"}`: `route of b-1 from "b-1.2", ready, merged false`,
		`{"id":"g-3.1","batch":"b","resend":1,"state":"skipped"}`:                     `resend of g-3 from "g-3", skipped, merged true`,
		`{"news":{"id":"notice-n"},"tries":{"failed":2}}`:                             `notice of notice-n from "", ready, merged false`,
		`{"news":{"id":"notice-n"},"suspension":{"cause":"403"}}`:                     `notice of notice-n from "", suspended, merged false`,
	} {
		var d Delivery
		if err := json.Unmarshal([]byte(stored), &d); err != nil {
			t.Fatal(err)
		}
		before := d.Facts(ToDestination, Document{}).IdempotencyKey
		d.Migrate()
		if got := fmt.Sprintf("%s of %s from %q, %s, merged %t", d.Purpose, d.Message.ID, d.Parent, d.State, d.Merged); got != want || d.Invalid != nil {
			t.Errorf("%s\n got %s (%v)\nwant %s", stored, got, d.Invalid, want)
		}
		if after := d.Facts(ToDestination, Document{}).IdempotencyKey; d.Notice == nil && after != before {
			t.Errorf("%s: the key %s has become %s", stored, before, after)
		}
	}
}
