//go:build browser

package browser_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/dustin/go-humanize"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/testkit/enginetest"
)

// These tests are of pages that must not look better than things are.

func TestFirstPageOpensWithWhatNeedsAttention(t *testing.T) {
	d := newDesk(t, enginetest.ByKey+`, on_bad_record: set_aside, number: {name: '(\d+)', first: 1}`)
	d.UploadAs("orders/day-1.xml", records("a"))
	d.UploadAs("orders/day-2.xml", "<B><R k='a'/><R/></B>")
	d.UploadAs("orders/day-3.xml", "<B/>")
	d.fail("slow")
	d.UploadAs("orders/day-4.xml", records("slow"))
	d.UploadAs("orders/day-5.xml", records("a"))
	d.UploadAs("orders/cut-6.xml", "<Batch>\n<R k='a")
	for day := 6; day < 60; day++ {
		d.UploadAs(fmt.Sprintf("orders/day-%d.xml", day), records("a"))
	}
	d.UploadAs("orders/day-61.xml", records("a"))

	d.open("/")
	d.seesRow("cut-6.xml", "rejected", "line 2")
	d.seesRow("day-2.xml", "1 record set aside")
	d.seesRow("day-3.xml", "no records")
	d.seesRow("Flow orders waits for missing number 60")
	d.seesRow("retrying", "503 Service Unavailable")
	d.holds(`document.querySelector("#attention").getBoundingClientRect().bottom < innerHeight`)
	d.holds(`[...document.querySelectorAll("svg[role=img] rect")].some(bar => bar.getBoundingClientRect().height > 20)`)
	d.click("Retrying")
	d.seesRow("slow", "1 failed attempt", "day-4.xml")
}

func TestCountsMoveOrSayHowOldTheyAre(t *testing.T) {
	d := newDesk(t, enginetest.ByKey)
	d.setPaused(true)
	batch := d.Upload(records(enginetest.Keys(2100)...))
	d.open("/")
	d.seesRow("batch.xml", "2,100")

	// The next count is slow to come.
	release := d.stallAt(state.MessageID(batch, 1500))
	d.pass(time.Minute)
	d.seesRow("batch.xml", "counted at 06:00:01, 1 minute ago")
	release()
	d.lacks("counted at")

	d.setPaused(false)
	d.Answer = func(enginetest.Call) error {
		d.pass(time.Second)
		if n := len(d.Accepted); n == 300 || n == 1200 {
			d.seesRow("batch.xml", humanize.Comma(int64(n))+" of 2,100 delivered")
		}
		return nil
	}
	d.Drain()
	d.seesRow("batch.xml", "finished")
}

func TestWhateverWaitsSaysWhy(t *testing.T) {
	d := newDesk(t, enginetest.ByKey)
	d.Refuse("stuck")
	holder := state.MessageID(d.UploadAs("orders/refused.xml", records("a", "stuck")), 1)
	behind := state.MessageID(d.UploadAs("orders/behind.xml", records("stuck")), 0)
	d.fail("slow")
	d.UploadAs("orders/outage.xml", records("slow"))

	d.open("/")
	d.seesRow("refused.xml", "suspended: 422")
	d.seesRow("behind.xml", holder+" is suspended")
	d.seesRow("outage.xml", "503 Service Unavailable")
	d.setPaused(true)
	d.UploadAs("orders/paused.xml", records("b"))
	d.seesRow("paused.xml", "the flow is paused")
	d.dead.Store(true)
	d.seesRow("paused.xml", "No engine is running")
	d.sees("debatch run --data store")

	d.pass(3 * time.Hour)
	d.open("/message?id=" + behind)
	d.sees(holder + " is suspended: 422")
	d.open("/convoy?id=orders/stuck")
	d.sees("since 2030-01-01 06:00:01 (3 hours ago)")
}

func TestLivePageGoesOnAndLeavesTheOperatorAlone(t *testing.T) {
	d := newDesk(t, enginetest.ByKey)
	d.Refuse("stuck")
	d.UploadAs("orders/first.xml", records("stuck"))
	d.open("/batches?flow=orders")
	refreshes := func(name string) {
		t.Helper()
		d.UploadAs("orders/"+name, records("stuck"))
		d.sees(name)
	}

	d.do(chromedp.SendKeys(chromedp.CSS("main input:not([type=hidden], [type=checkbox])"), "half a wo"))
	refreshes("while-typing.xml")
	d.holds(`document.activeElement.value == "half a wo"`)

	// The table is made too wide for its window.
	d.holds(`(e => { e.focus(); getSelection().selectAllChildren(e); return true })(`+control+`)`, "first.xml")
	d.holds(`(new CSSStyleSheet().replace("table { min-width: 3000px }").then(sheet => document.adoptedStyleSheets = [sheet]), true)`)
	d.holds(`(document.querySelector("table").parentElement.scrollLeft = 40) == document.querySelector("table").parentElement.scrollLeft`)
	refreshes("while-selected.xml")
	d.holds(`document.activeElement.innerText == "first.xml" && getSelection() == "first.xml" && document.querySelector("table").parentElement.scrollLeft == 40`)
}

func TestBannerGoesWithItsTruth(t *testing.T) {
	d := newDesk(t, enginetest.ByKey)
	d.Upload(records("a"))
	d.open("/")
	d.click("Pause")
	if strings.Contains(d.text(), "Pause flow orders?") {
		d.click("Pause flow orders")
	}
	d.sees("is paused")
	d.setPaused(false)
	d.sees("flowing")
	d.lacks("is paused")
}

func TestSearchFindsAnOrderWhoseFileWaits(t *testing.T) {
	d := newDesk(t, enginetest.ByKey+`, number: {name: '(\d+)', first: 1}`)
	d.UploadAs("orders/day-2.xml", records("10031", "10031", "10032"))
	d.open("/")
	d.enter("q", " 10031 ")
	d.sees("day-2.xml", "holds 2 records of it", "waits for missing number 1")
}

func TestWaitingConvoyIsFoundPastManyIdleOnes(t *testing.T) {
	d := newDesk(t, enginetest.ByKey)
	d.Refuse("z")
	d.Upload(records(append(enginetest.Keys(5001), "z")...))
	d.open("/convoys?waiting=on")
	d.seesRow("z", "is suspended")
}

func TestDifferentRefusalsAreDifferentGroups(t *testing.T) {
	d := newDesk(t, enginetest.ByKey)
	d.Answer = func(c enginetest.Call) error {
		if strings.HasPrefix(c.Key, "unpaid") {
			return &outbound.Failure{Cause: "422 Unprocessable Entity", Detail: "customer is blocked"}
		}
		return &outbound.Failure{Cause: "422 Unprocessable Entity", Detail: fmt.Sprint("no article ", len(d.Calls))}
	}
	d.Upload(records("a", "unpaid-1", "b", "unpaid-2", "c"))
	d.open("/suspended")
	d.sees("Resume all 3", "Resume all 2")
	d.Refuse()
	d.click("Resume all 3")
	d.click("Resume all 3")
	d.arrived("a", "b", "c")
}
