package state

import (
	"testing"

	"github.com/debatch/debatch/internal/engine/port"
)

// An upload whose id changed would be read again, and a convoy would lose its positions.
func TestIDs_KeepTheirStoredSpelling(t *testing.T) {
	upload := port.Upload{Flow: "orders", Address: "s3://mill/a.xml", Version: "v1"}
	withToken := upload
	withToken.Token = "t1"
	for want, got := range map[string]string{
		"3g592z88qd8w65fj":   BatchID(upload),
		"xnwsc2mh6gn78bwy":   BatchID(withToken),
		"67f359682kcc7zaz":   ConvoyKey{Flow: "orders", Key: "A", Route: "erp"}.Group(),
		"tfzhfx4vyr9rmjyr-3": ConvoyKey{Flow: "orders", Key: "A"}.MergedID(3),
		"b-1":                MessageID("b", 0),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestKindOf_GoesByShape(t *testing.T) {
	for id, want := range map[string]Kind{
		"b": KindBatch, "b-1": KindMessage, "b-1.erp.2": KindMessage, "notice-n": KindNotice,
		"my-orders/PO-1": KindConvoy, "notice-board/": KindConvoy, "my-orders:7-9": KindGap,
	} {
		if got := KindOf(id); got != want {
			t.Errorf("%s is a %s, want a %s", id, got, want)
		}
	}
}

func TestConvoyID_CarriesAnyKey(t *testing.T) {
	for id, key := range map[string]ConvoyKey{
		"orders/":                 {Flow: "orders"},
		"orders//erp":             {Flow: "orders", Route: "erp"},
		"orders/a%2Fb+%25%2B/erp": {Flow: "orders", Key: "a/b %+", Route: "erp"},
	} {
		if parsed, ok := ParseConvoyID(id); !ok || parsed != key || key.ID() != id {
			t.Errorf("%s parses as %+v (%t), and %+v is spelled %s", id, parsed, ok, key, key.ID())
		}
	}
}

func TestGapID_IsANumberOrARisingRun(t *testing.T) {
	for id, valid := range map[string]bool{"my-orders:7": true, "orders:7-9": true, "orders:9-7": false, "orders:7-": false, "orders:": false} {
		if gap, ok := ParseGapID(id); ok != valid || ok && gap.ID() != id {
			t.Errorf("%s parses as %+v, %t", id, gap, ok)
		}
	}
}

func TestAlongRoute_NamesOnlyMessagesAndConvoys(t *testing.T) {
	for id, want := range map[string]string{"b-1": "b-1.erp", "b-1.erp.2": "b-1.erp.2", "orders/A": "orders/A/erp", "b": "", "orders:7": ""} {
		if got, ok := AlongRoute(id, "erp"); got != want || ok != (want != "") {
			t.Errorf("%s gives %q, %t", id, got, ok)
		}
	}
}
