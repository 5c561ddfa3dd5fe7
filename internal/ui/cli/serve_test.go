package cli_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"github.com/debatch/debatch/internal/testkit/certtest"
	"github.com/debatch/debatch/internal/testkit/enginetest"
)

func TestKilledServiceLosesNothing(t *testing.T) {
	const kills, filesPerKill = 12, 5
	s := newSite(t, `
  dropped: {ORDERS, from: {url: "dir:in", settle: 10ms, done: done}, to: URL/dropped}
  posted: {ORDERS, to: URL/posted}`)
	var dropped, posted []string
	// A sender repeats a post, with its key, until it is accepted.
	post := func(p *served) bool {
		n := len(posted)
		accepted := strings.HasPrefix(p.post("posted", order(n), "Idempotency-Key", fmt.Sprint(n)), "202")
		if accepted {
			posted = append(posted, fmt.Sprint("/posted:", n))
		}
		return accepted
	}
	for i := range kills {
		for range filesPerKill {
			s.write("in/.part", order(len(dropped)))
			enginetest.Check(t, os.Rename(s.path("in/.part"), s.path(fmt.Sprintf("in/%03d.xml", len(dropped)))))
			dropped = append(dropped, fmt.Sprint("/dropped:", len(dropped)))
		}
		// It dies as it starts, or just after a line of its log: where a file is between two homes.
		p := s.start()
		var sender sync.WaitGroup
		if i%4 > 0 {
			p.url = p.awaitLog(`"url":"(.*?)"`)[1]
			sender.Go(func() {
				for post(p) {
					time.Sleep(rand.N(20 * time.Millisecond))
				}
			})
			for deadline := time.Now().Add(time.Minute); !strings.Contains(p.log(), `admitted","flow":"dropped"`) && time.Now().Before(deadline); {
				time.Sleep(time.Millisecond)
			}
		}
		time.Sleep(rand.N(time.Duration(1+i%4) * 5 * time.Millisecond))
		p.signal(os.Kill)
		_ = p.Wait()
		sender.Wait()
	}

	p := s.serve()
	if !post(p) {
		t.Fatal("the last post is refused")
	}
	s.awaitCalls("/dropped", strings.Join(dropped, " "))
	s.awaitCalls("/posted", strings.Join(posted, " "))
	s.await("an empty folder", func() string { return fmt.Sprint(os.ReadDir(s.path("in"))) }, `^\[\]`)
	done, err := os.ReadDir(s.path("done"))
	if batches := regexp.MustCompile(`(?m)\.xml$`).FindAllString(s.status(), -1); len(done) != len(dropped) || len(batches) != len(dropped)+len(posted) {
		t.Errorf("%d files were dropped and %d posted, but %d are done and there are %d batches: %v", len(dropped), len(posted), len(done), len(batches), err)
	}
}

func TestServe_TakesOnlyProperPosts(t *testing.T) {
	s := newSite(t, "  o: {ORDERS, to: 'URL/{source}'}")
	s.debatch(2, "set DEBATCH_TOKEN", "serve", "--listen", ":0")
	p := s.serve("--max-size", "1KiB")
	first := p.post("o", order(1), "Idempotency-Key", "k")
	s.expect(first, `^202 {"batch":"\w{16}"}`)
	s.expect(p.request(http.MethodPost, "/flows/o/files?name=again.xml", strings.NewReader(order(1)), "Idempotency-Key", "k"), first)
	s.expect(p.post("o", order(2), "Idempotency-Key", "k"), "^422 .*other content")
	s.expect(p.post("x", order(2)), `^404 .*but o`)
	s.expect(p.post("o", order(2), "Sec-Fetch-Site", "cross-site"), "^403")
	s.expect(p.post("o", order(2), "Origin", "http://other.example"), "^403")
	s.expect(p.post("o", order(2), "Host", "other.example"), "^403")
	s.expect(p.post("o", order(2), "Content-Type", "multipart/form-data"), "^415 .*-T FILE")
	big := order(strings.Repeat("2", 1024))
	s.expect(p.post("o", big), "^413 .*1,024 bytes")
	s.expect(p.request(http.MethodPost, "/flows/o/files", io.MultiReader(strings.NewReader(big))), "^413")
	s.expect(p.request(http.MethodPost, "/flows/o/files", io.MultiReader(strings.NewReader(order(2)), iotest.ErrReader(errors.New("cut")))), "cut")
	for _, name := range []string{"../x", `a\b`, "..", "a\x1b", "\xff", strings.Repeat("n", 256)} {
		s.expect(p.request(http.MethodPost, "/flows/o/files?name="+url.QueryEscape(name), strings.NewReader(order(2))), "^400")
	}
	s.expect(p.post("o", "<B><R"), "^202")
	s.expect(p.post("o", order(1)), "^202")
	s.awaitCalls("", "/o.xml:1 /o.xml:1")
	s.await("the metrics", func() string { return p.get("/metrics") }, `(?s)debatch_batches_rejected_total 1\n.*debatch_messages_delivered_total 2\n.*debatch_suspended 0\n`)
	s.expect(p.get("/healthz"), `^200 {"status":"ok"}`)
}

func TestServe_RefusesASourceThatItMustNotWatch(t *testing.T) {
	s := newSite(t, "")
	for from, want := range map[string]string{"dir:.": "the config itself", "dir:store": "the store's own files", "s3://drop": "only a stack"} {
		s.configure("  o: {from: '" + from + "'}")
		s.debatch(2, want, "serve")
	}
}

func TestServe_ListensWithTLSAndAToken(t *testing.T) {
	s := newSite(t, "  o: {ORDERS, to: URL}")
	s.token = "open-sesame"
	renew := func() {
		cert, key := certtest.New(t, "debatch", time.Now().Add(time.Hour))
		s.write("cert.pem", cert+key)
		trusted := x509.NewCertPool()
		trusted.AppendCertsFromPEM([]byte(cert))
		s.client.Transport.(*http.Transport).TLSClientConfig = &tls.Config{RootCAs: trusted}
	}
	renew()
	p := s.serve("--tls-cert", "cert.pem", "--tls-key", "cert.pem")
	s.expect(p.post("o", order(1)), "^401")
	s.expect(p.post("unknown", order(1), "Authorization", "Bearer open"), "^401")
	renew()
	p.signal(syscall.SIGHUP)
	p.awaitLog("config reloaded")
	s.expect(p.post("o", order(2), "Authorization", "Bearer open-sesame"), "^202")
	s.awaitCalls("", "/:2")

	untrusted, key := certtest.New(t, "debatch", time.Now().Add(time.Hour))
	s.write("cert.pem", untrusted+key)
	s.configure("  o: {retry: soon}")
	p.signal(syscall.SIGHUP)
	p.awaitLog("the config is refused")
	s.client.CloseIdleConnections()
	s.expect(p.get("/healthz"), "^200") // with the old certificate
	for line := range strings.Lines(p.log()) {
		if !json.Valid([]byte(line)) || strings.Contains(line, s.token) {
			t.Errorf("it logged %s", line)
		}
	}
}

func TestServe_ShowsTroublesAndReloads(t *testing.T) {
	const flows = "  lost: {ORDERS, from: {url: 'dir:share', settle: 1ms}, to: URL/lost}\n  o: {ORDERS, to: URL/"
	s := newSite(t, flows+"old}")
	p := s.serve()
	s.await("the trouble", s.status, `debatch serve, process \d+.*\nTrouble since .*flow lost, folder.*share`)
	s.expect(p.get("/healthz"), `^200 {"status":"troubled","troubles":\[{"flow":"lost","part":"folder"`)
	s.expect(p.get("/metrics"), `debatch_trouble{flow="lost",part="folder"} 1`)
	s.debatch(1, "another debatch serve", "serve")

	s.configure(flows + "new, retry: soon}")
	p.signal(syscall.SIGHUP)
	s.await("the refusal", s.status, `\(config\): the config is refused.*debatch.yaml:3`)
	p.post("o", order(1))
	s.awaitCalls("", "/old:1")

	s.configure(flows + "new}\n  added: {ORDERS, from: {url: 'dir:in', settle: 1ms}, to: URL/added}")
	p.signal(syscall.SIGHUP)
	p.awaitLog("config reloaded")
	p.post("o", order(2))
	s.awaitCalls("/new", "/new:2")
	enginetest.Check(t, os.Mkdir(s.path("share"), 0o700))
	for folder, call := range map[string]string{"in": "/added", "share": "/lost"} {
		s.write("part", order(3))
		enginetest.Check(t, os.Rename(s.path("part"), s.path(folder+"/o.xml")))
		s.awaitCalls(call, call+":3")
	}
	s.await("the end of the troubles", func() string { return p.get("/healthz") }, `"ok"`)
}

func TestServe_FinishesItsCallsWhenItIsStopped(t *testing.T) {
	s := newSite(t, "  o: {ORDERS, message: record, to: URL}")
	p := s.serve()
	reply := make(chan struct{})
	s.setAnswer(func(http.ResponseWriter, string) { <-reply })
	p.post("o", `<B><R k="A" n="1"/><R k="A" n="2"/></B>`)
	s.awaitCalls("", "/:1")
	p.signal(syscall.SIGTERM)
	s.await("the listener's end", func() string { return p.get("/healthz") }, "refused")
	close(reply)
	if err := p.Wait(); err != nil {
		t.Errorf("%v:\n%s", err, p.log())
	}
	s.expect(s.received(""), "^/:1$")
	s.debatch(0, `delivering +2 +1 +1 (?s:.*)No engine is running`, "status")
	s.debatch(0, "2 messages, all delivered", "run")
}

func TestServe_WorksWithOtherCommands(t *testing.T) {
	s := newSite(t, "  o: {ORDERS, to: URL}")
	for n := range 5 {
		s.write(fmt.Sprint(n, ".xml"), order(n))
	}
	s.debatch(0, "1 message, all delivered", "upload", "0.xml", "--wait")
	s.debatch(0, "no engine is running", "upload", "1.xml")
	enginetest.Check(t, os.Remove(s.path("1.xml")))
	s.serve()
	s.debatch(0, "2.xml .*all delivered\n3.xml .*all delivered", "upload", "2.xml", "3.xml", "--wait")
	s.debatch(2, "with its own config", "run", "4.xml", "--out", "out")
	s.debatch(2, `no flow "x"`, "upload", "4.xml", "--flow", "x")

	s.setAnswer(func(w http.ResponseWriter, _ string) { w.WriteHeader(http.StatusConflict) })
	s.debatch(1, "1 message suspended", "run", "4.xml")
	s.setAnswer(nil)
	s.debatch(0, "", "resume", "--all")
	s.debatch(0, "", "run")
	s.debatch(0, "was run before", "run", "4.xml")
	s.expect(s.received(""), "^/:0 /:1 /:2 /:3 /:4$")
}

func TestServe_EndsAConvoyAcrossArrivalsAndEnforcesKeep(t *testing.T) {
	s := newSite(t, "  o: {ORDERS, end: {count: 2, idle: 1h}, merge: {root: All}, keep: 1s, to: URL}")
	p := s.serve()
	p.post("o", order(1))
	p.awaitLog("batch sealed")
	p.post("o", order(2))
	s.awaitCalls("", "/:1:2")
	s.await("an empty store", func() string { return fmt.Sprint(filepath.Glob(s.path("store/[rdw]*/*"))) }, `^\[\]`)
	s.await("the batches' end", s.status, "No batches")
}

func TestServe_LogsAFilesWarningsWhichRunPrintsOnce(t *testing.T) {
	s := newSite(t, "  o: {ORDERS, to: URL}")
	s.write("a.xml", "<B><Other/></B>")
	output, _ := s.command("run", "a.xml").CombinedOutput()
	if n := strings.Count(string(output), "warning"); n != 1 {
		t.Errorf("run warned %d times:\n%s", n, output)
	}
	p := s.serve()
	p.post("o", "<B><Other/></B>")
	p.awaitLog(`"WARN","msg":"batch has a warning","flow":"o","batch":"\w+"`)
}

func TestServe_DoesNotEndACrashAsAWrongConfig(t *testing.T) {
	p := newSite(t, "  o: {ORDERS, to: URL}").serve()
	p.signal(syscall.SIGSEGV)
	if err := p.Wait(); p.ProcessState.ExitCode() != -1 {
		t.Errorf("got %v", err)
	}
}

func TestRunAndUpload_WaitForAFilesWriter(t *testing.T) {
	s := newSite(t, "  o: {ORDERS, to: URL/o}")
	for _, args := range [][]string{{"run", "run.xml"}, {"upload", "upload.xml", "--wait"}} {
		file, err := os.Create(s.path(args[1]))
		enginetest.Check(t, err)
		log, err := os.CreateTemp(s.dir, "log")
		enginetest.Check(t, err)
		p := &served{site: s, Cmd: s.command(args...), logPath: log.Name()}
		p.Stderr = log
		enginetest.Check(t, errors.Join(p.Start(), log.Close()))
		p.awaitLog("waiting for the program that is writing")
		_, err = file.WriteString(order(args[0]))
		enginetest.Check(t, errors.Join(err, file.Close(), p.Wait()))
	}
	s.awaitCalls("", "/o:run /o:upload")
}
