package local

import (
	"fmt"

	"github.com/debatch/debatch/internal/connector"
	"github.com/debatch/debatch/internal/flow"
)

// Check refuses a flow with a function or a queue among its endpoints. They are sent a
// document's S3 address, which an embedded store does not have.
func Check(f *flow.Flow) error {
	for _, e := range f.Endpoints() {
		if connector.KindOf(e.Scheme).StackOnly {
			return fmt.Errorf("flow %s: %s needs a deployed stack: use debatch upload, or give the flow a URL or a folder", f.Name, e)
		}
	}
	return nil
}
