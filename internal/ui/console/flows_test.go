package console

import (
	"testing"
	"time"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/testkit/enginetest"
)

func TestARouteThatRefusesIsNotFlowing(t *testing.T) {
	s := newSite(t, "record: R, key: '@k', routes: {erp: {to: 'lambda:erp'}, crm: {to: 'lambda:crm'}, archive: {to: 'lambda:archive'}}")
	s.Answer = func(c enginetest.Call) error {
		if c.Endpoint == "archive" {
			return nil
		}
		return &outbound.Failure{Cause: "no", Temporary: c.Endpoint == "crm"}
	}
	s.Upload(records("a"))
	s.Wait(time.Minute) // the sweep notes a flow's routes
	s.see("/flow?name=orders", "flowing archive", "retrying crm", "held erp")
	s.see("/", "orders held")
}
