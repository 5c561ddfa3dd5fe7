package port

import (
	"github.com/debatch/debatch/internal/connector/outbound"
)

// Ports are a backend's adapters.
type Ports struct {
	Table     Table
	Objects   Objects
	Inbox     Inbox
	Queue     Queue
	Workflow  Workflow
	Endpoints outbound.Caller
	Clock     Clock
}
