package cli_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/testkit/enginetest"
	"github.com/debatch/debatch/internal/testkit/midway"
)

const repositoryRoot = "../../.."

func TestStoreIsFinishedAsItsReleaseWould(t *testing.T) {
	t.Parallel()
	midway.Each(t, repositoryRoot, midway.Plain, finishStore)
}

func TestXMLEngineStoreIsFinishedAsItsReleaseWould(t *testing.T) {
	t.Parallel()
	midway.Each(t, repositoryRoot, midway.WithXMLEngine, finishStore)
}

func finishStore(t *testing.T, receiver *midway.Receiver) {
	t.Parallel()
	store := openMidway(t, receiver)
	receiver.Expect(receiver.Finish(store), "embedded/calls.jsonl")
	if status := store.debatch(0, "status", "--unfinished"); !strings.Contains(status, "No batches") {
		t.Errorf("work is left:\n%s", status)
	}
}

// midwayStore is a copy of the embedded store, which the command line works on.
type midwayStore struct {
	t   *testing.T
	dir string
}

// handedIn is the modification time that the store knows its files by.
var handedIn = time.Date(2025, 1, 6, 6, 0, 0, 0, time.UTC)

func openMidway(t *testing.T, receiver *midway.Receiver) midwayStore {
	s := midwayStore{t, t.TempDir()}
	enginetest.Check(t, os.CopyFS(s.dir, os.DirFS(filepath.Join(receiver.Folder, "embedded"))))
	if steps := filepath.Join(receiver.Folder, "steps"); isFolder(steps) {
		enginetest.Check(t, os.CopyFS(filepath.Join(s.dir, "steps"), os.DirFS(steps)))
	}
	enginetest.Check(t, os.WriteFile(filepath.Join(s.dir, "debatch.yaml"), []byte(receiver.Config), 0o600))
	for _, file := range append(s.glob("inbox/*/*"), s.dropped()...) {
		enginetest.Check(t, os.Chtimes(filepath.Join(s.dir, file), handedIn, handedIn))
	}
	return s
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (s midwayStore) glob(pattern string) []string {
	files, err := fs.Glob(os.DirFS(s.dir), pattern)
	enginetest.Check(s.t, err)
	return files
}

// dropped lists the files that have yet to leave the watched folder.
func (s midwayStore) dropped() []string {
	return append(s.glob("drop/*.xml"), s.glob("drop/.debatch/*.xml")...)
}

// exec runs a command in the folder that holds the store.
func (s midwayStore) exec(args ...string) (stdout string, status int) {
	s.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(s.t.Context(), "debatch", args...)
	cmd.Dir, cmd.Stderr, cmd.Env = s.dir, &stderr, append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	output, err := cmd.Output()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		enginetest.Check(s.t, err)
	}
	s.t.Logf("debatch %s\n%s", strings.Join(args, " "), &stderr)
	return string(output), cmd.ProcessState.ExitCode()
}

// debatch runs a command on the store, whose exit status must be no worse than the one given.
func (s midwayStore) debatch(worst int, args ...string) string {
	s.t.Helper()
	stdout, status := s.exec(append(args, "--data", "store")...)
	if status < 0 || status > worst {
		s.t.Fatalf("the exit status is %d:\n%s", status, stdout)
	}
	return stdout
}

// Run also serves the store until its watched folder is empty. A file that is taken twice gives calls too many.
func (s midwayStore) Run() {
	s.debatch(1, "run")
	if len(s.dropped()) == 0 {
		return
	}
	service := (&site{T: s.t, dir: s.dir}).serve()
	service.await("the dropped files to leave", func() string { return strings.Join(s.dropped(), " ") }, "^$")
	service.signal(syscall.SIGTERM)
	enginetest.Check(s.t, service.Wait())
	s.debatch(1, "run")
}

func (s midwayStore) Batches(flow string) (ids []string) {
	var batches []struct{ ID string }
	enginetest.Check(s.t, json.Unmarshal([]byte(s.debatch(0, "status", "--flow", flow, "--json")), &batches))
	for _, b := range batches {
		ids = append(ids, b.ID)
	}
	return ids
}

func (s midwayStore) Unpause(r midway.Route)   { s.debatch(0, "unpause", r.Flow, "--route", r.Name) }
func (s midwayStore) Resume(id string)         { s.debatch(0, "resume", id) }
func (s midwayStore) ResumeAll()               { s.debatch(0, "resume", "--all") }
func (s midwayStore) Upload(flow, path string) { s.debatch(1, "run", path, "--flow", flow) }
