package engine_test

import (
	"testing"

	"github.com/debatch/debatch/internal/engine/report"
	"github.com/debatch/debatch/internal/testkit/enginetest"
)

var onCall = enginetest.OnCall

func expectArrivals(t *testing.T, e *enginetest.Engine, endpoint, want string) {
	t.Helper()
	e.ExpectArrivals(endpoint, want)
}

func reconfigure(_ *testing.T, e *enginetest.Engine, options string) { e.Reconfigure(options) }

func refuseAt(e *enginetest.Engine, endpoint string) { e.RefuseAt(endpoint) }

func suspendedItems(_ *testing.T, e *enginetest.Engine) []report.Suspended { return e.Suspended() }
