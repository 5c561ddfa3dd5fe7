package report_test

import (
	"slices"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/engine/operator"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/report"
	"github.com/debatch/debatch/internal/engine/standing"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/testkit/enginetest"
)

func TestFailingNoticeCanBeFoundAndSkipped(t *testing.T) {
	e := enginetest.New(t, enginetest.ByKey+", notify: 'lambda:body'")
	e.Answer = func(c enginetest.Call) error {
		if c.Endpoint == "body" {
			return &outbound.Failure{Cause: "503", Temporary: true}
		}
		return nil
	}
	batch, views := e.Upload(enginetest.Records("a")), report.Reporter{Env: e.Env}
	notices, err := views.FailingNotices(t.Context())
	if err != nil || len(notices) != 1 || notices[0].Subject != batch || notices[0].Failure != "503" {
		t.Fatalf("got %+v, %v", notices, err)
	}
	enginetest.Check(t, operator.Operator{Env: e.Env}.Skip(t.Context(), notices[0].ID, state.Decision{}))
	if notices, err = views.FailingNotices(t.Context()); err != nil || len(notices) > 0 {
		t.Errorf("after the skip: %+v, %v", notices, err)
	}
}

func TestConvoyThatLacksItsStartDoesNotLookEmpty(t *testing.T) {
	e := enginetest.New(t, enginetest.Pairs)
	e.Upload(`<B><P k="7"/></B>`)
	e.Wait(time.Hour)
	var details []string
	for item, err := range (report.Reporter{Env: e.Env}).Suspended(t.Context(), report.Filter{}) {
		enginetest.Check(t, err)
		details = append(details, item.Cause+": "+item.Detail)
	}
	if want := "timed out, missing order: convoy 1 of its key, with 1 message waiting to join it"; !slices.Equal(details, []string{want}) {
		t.Errorf("got %q", details)
	}
}

func TestGistTellsRefusalsApart(t *testing.T) {
	for detail, want := range map[string]string{
		"no article 4711 in order A":                        "no article … in order …",
		"An Article is blocked":                             "An Article is blocked",
		"locked at 2030-01-01T06:00:00Z, trace 9f3c-77e1ab": "locked at …, trace …",
		`{"code":"E17","line":4}`:                           `{"code":"E17","line":…}`,
		"error 1042 in line 7":                              "error 1042 in line …",
		"E17":                                               "E17",
		"":                                                  "",
	} {
		if got := (report.Suspended{Key: "A", Detail: detail}).Gist(); got != want {
			t.Errorf("%q: got %q, want %q", detail, got, want)
		}
	}
}

func TestWaitingConvoysCostNothingForIdleOnes(t *testing.T) {
	e := enginetest.New(t, enginetest.ByKey)
	e.Upload(enginetest.Records(enginetest.Keys(300)...))
	e.Refuse("z")
	e.Upload(enginetest.Records("z"))
	var waiting []report.Convoy
	var err error
	cost := e.Table.Measure(func() {
		waiting, err = report.Collect(report.Reporter{Env: e.Env}.WaitingConvoys(t.Context(), report.ConvoyQuery{}))
	})
	if err != nil || len(waiting) != 1 || waiting[0].Wait.Kind != standing.Held || cost.Items > 20 {
		t.Errorf("got %+v, %v, for %+v", waiting, err, cost)
	}
}

func TestCatalogReadsAgainOnlyWhatCanChange(t *testing.T) {
	e := enginetest.New(t, enginetest.ByKey)
	rejected := e.Upload("<Batch>")
	e.Upload(enginetest.Records("a"))
	var catalog report.Catalog
	var read []string
	for range 2 {
		read, e.Table.BeforeGet = nil, func(first port.Key) { read = append(read, first.Partition) }
		all, err := report.Collect(catalog.Outlines(t.Context(), report.Reporter{Env: e.Env}))
		if err != nil || len(all) != 2 || all[1].ID != rejected {
			t.Fatalf("got %v, %v", all, err)
		}
	}
	if !slices.Equal(read, []string{"batch/" + rejected}) {
		t.Errorf("the second list read %q", read)
	}
}
