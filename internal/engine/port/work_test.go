package port_test

import (
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/engine/port"
)

func TestLabel_CutsAtACharacterByItsSizeInJSON(t *testing.T) {
	for character, kept := range map[string]int{"a": 200, "€": 66, `"`: 100, "<": 33} {
		fits := strings.Repeat(character, kept)
		if whole, cut := port.Label(fits), port.Label(fits+character); whole != fits || cut != fits+"…" {
			t.Errorf("%d of %s give %q, and one more %q", kept, character, whole, cut)
		}
	}
}
