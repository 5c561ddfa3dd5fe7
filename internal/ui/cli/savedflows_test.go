package cli

import "testing"

func TestSavedFlows_WithholdAURLThatMayHoldASecret(t *testing.T) {
	padded := " https://hooks.slack.com/services/T1/B2/c"
	for address, want := range map[string]bool{
		"https://erp.example/orders": false, "env:HOOK": false, "dir:hooks/out": false, "": false,
		"https://u:p@erp.example": true, "https://erp.example?sig=1": true, padded: true,
	} {
		if mayHoldSecret(address) != want {
			t.Errorf("%q: want %t", address, want)
		}
	}
}
