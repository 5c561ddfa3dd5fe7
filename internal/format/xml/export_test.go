package xml

import (
	"fmt"
	"slices"

	"github.com/debatch/debatch/internal/flow"
)

// The helpers of the tests that hold a survey to what the scanner finds.
var (
	AttributeHeavy = attributeHeavy
	ElementHeavy   = elementHeavy
	Document       = document
	Numbered       = numbered
	Source         = source
	WantCause      = wantCause
)

// CountKeys prints how many records, keys and distinct keys the scanner finds, and its error.
func CountKeys(doc, element, key string) string {
	o := scanFile(doc, with(reading(element, key), func(r *flow.Reading) { r.SetAside, r.IsMessage = true, true }))
	keys := o.keys()
	return fmt.Sprint(len(o.checkpoints), len(keys), len(slices.Compact(slices.Sorted(slices.Values(keys)))), o.err)
}
