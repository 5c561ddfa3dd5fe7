//go:build browser

package browser_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/engine/report"
	"github.com/debatch/debatch/internal/testkit/enginetest"
)

var screenshots = flag.String("screenshots", "", "a folder in which to save a picture of each page")

const mill = `flows:
  orders:
    record: R
    key: "@k"
    fields: {plant: "@plant"}
    routes: {erp: {to: "lambda:erp"}, archive: {to: "lambda:archive"}}
  invoices: {record: R, key: "@k", to: "lambda:ledger", on_bad_record: set_aside, number: {name: '(\d+)', first: 1}}
  shipments: {record: R, key: "@k", to: "lambda:carrier"}`

// morning is a day's traffic, and a night in which several things went wrong. It returns the
// last batch of orders.
func morning(t *testing.T) (d *desk, batch string) {
	d = deskOf(t, enginetest.Configured(t, mill))
	random := rand.New(rand.NewPCG(7, 7))
	file := func(first, keys int) string {
		var text strings.Builder
		for key := first; key < first+keys; key++ {
			text.WriteString(strings.Repeat(fmt.Sprintf("  <R k=\"%d\" plant=\"%c\" grade=\"80\"/>\n", key, "NS"[key%2]), 5+random.IntN(30)))
		}
		return "<Batch>\n" + text.String() + "</Batch>\n"
	}
	for hour := range 23 {
		busy := 2 + max(8-(hour-5)*(hour-5)/6, 0)
		switch hour {
		case 17:
			d.UploadAs("shipments/despatch.xml", file(70000, 3)[:300])
		case 20:
			d.Answer = func(c enginetest.Call) error {
				switch {
				case c.Endpoint == "erp" && (c.Key == "10031" || c.Key == "10032"):
					return &outbound.Failure{Cause: "422 Unprocessable Entity", Detail: "no such grade for order " + c.Key}
				case c.Key == "70099":
					return &outbound.Failure{Cause: "503 Service Unavailable", Temporary: true}
				}
				return nil
			}
		}
		first := 10100 + 10*hour
		if hour >= 16 {
			first = 10031
		}
		batch = d.UploadAs(fmt.Sprintf("orders/orders-%02d00.xml", (6+hour)%24), file(first, busy+1))
		d.Wait(30 * time.Minute)
		if hour%2 == 0 {
			d.UploadAs("shipments/despatch.xml", file(70000+hour, 1+busy/2))
		}
		if number := 1 + hour/3; hour%3 == 0 && number != 7 {
			d.UploadAs(fmt.Sprintf("invoices/invoices-%03d.xml", number), file(40000+hour, 4))
		}
		d.Wait(30 * time.Minute)
	}
	d.UploadAs("shipments/despatch.xml", file(70098, 2))
	d.Wait(4 * time.Minute)
	return d, batch
}

// audit lists what axe-core finds serious or worse, and the states and buttons that are off the screen.
const audit = `axe.run({resultTypes: ["violations"]}).then(found => [
	...found.violations.filter(v => ["serious", "critical"].includes(v.impact)).map(v => v.id + ": " + v.nodes[0].html + " " + v.nodes[0].failureSummary),
	...[...document.querySelectorAll(".state, .button, button, nav a")].filter(e => e.getBoundingClientRect().right > innerWidth).map(e => "off screen: " + e.outerHTML),
	...(document.documentElement.scrollWidth > innerWidth ? ["the page is too wide"] : []),
])`

func TestEveryPageIsAccessibleAndFitsTheScreen(t *testing.T) {
	install := exec.CommandContext(t.Context(), "../../../../scripts/axe")
	install.Stderr = os.Stderr
	axe, err := install.Output()
	enginetest.Check(t, err)
	d, batch := morning(t)
	items, err := report.Collect(report.Reporter{Env: d.Env}.Suspended(t.Context(), report.Filter{}))
	enginetest.Check(t, err)
	held := items[0].ID
	d.open("/")
	d.photograph("first-screen", chromedp.CaptureScreenshot())

	check := func(name string) {
		t.Helper()
		d.lacks("Still looking")
		_, err := eval[bool]("%s\n;true", axe)
		enginetest.Check(t, err)
		for _, screen := range []struct {
			name, scheme string
			width        int64
		}{{"", "light", 1280}, {"-phone", "dark", 375}} {
			d.do(chromedp.EmulateViewport(screen.width, 800))
			_, err := chromedp.Call(tab, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
				Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: screen.scheme}},
			})
			enginetest.Check(t, err)
			findings, err := eval[[]string]("%s", audit)
			if err != nil || len(findings) > 0 {
				t.Errorf("%s%s: %v\n%s", name, screen.name, err, strings.Join(findings, "\n"))
			}
			d.photograph(name+screen.name, chromedp.FullScreenshot(100))
		}
	}
	for name, path := range map[string]string{
		"overview": "/", "batches": "/batches", "batch": "/batch?id=" + batch, "messages": "/messages?flow=shipments&key=70010",
		"message": "/message?id=" + held, "convoys": "/convoys?waiting=on", "convoy": "/convoy?id=orders/10031/erp",
		"suspended": "/suspended", "retrying": "/retrying", "flow": "/flow?name=orders", "search": "/search?q=40021", "help": "/help",
		"skip": "/confirm?do=skip&all=on", "resend": "/confirm?do=resend&batch=" + batch, "unknown": "/batch?id=nothing",
	} {
		d.open(path)
		check(name)
	}
	d.open("/repair?id=" + held)
	check("repair")
	d.holds(`(e => e.value = e.value.replace("80", "90"))(document.querySelector("textarea"))`)
	d.click("Show what changes")
	check("changes")
	d.click("Resume with this document")
	check("repaired")
}

func (d *desk) photograph(name string, camera chromedp.Action[[]byte]) {
	if *screenshots != "" {
		picture, err := chromedp.Run(tab, camera)
		enginetest.Check(d.t, err)
		enginetest.Check(d.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o644))
	}
}

func TestUsersTextIsShownAsItIs(t *testing.T) {
	const markup = `<img src=x onerror="document.title='run'">`
	d := newDesk(t, enginetest.ByKey)
	d.Refuse(markup)
	first, second := d.Upload(records(markup, "two  spaces")), d.Upload(records("a"))
	d.open("/messages")
	d.holds(`document.body.innerText.includes(%q) && document.body.innerText.includes("two  spaces") && document.images.length == 0`, markup)
	d.open("/batches")
	d.sees("batch.xml "+first[:6], "batch.xml "+second[:6])
}
