package inuse

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestCheck_TellsAWriterFromAReader(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	writer, err := os.Create(path)
	must(t, err)
	reader, err := os.Open(path)
	must(t, err)
	defer reader.Close()
	before := Check(os.OpenFile, path)
	must(t, writer.Close())
	if after := Check(os.OpenFile, path); before != Writing || after != Closed {
		t.Errorf("got %v, and %v once the writer had closed it", before, after)
	}
}

func TestEvents_FollowAWriter(t *testing.T) {
	t.Chdir(t.TempDir())
	early, err := os.Create("early")
	must(t, err)
	var events Events
	events.Follow(".")
	defer events.Close()
	expect := func(name string, want bool, err error) {
		t.Helper()
		must(t, err)
		if got := events.Writing(name); got != want {
			t.Errorf("%s is being written: got %v", name, got)
		}
	}

	_, err = early.WriteString("1")
	expect("early", true, err)
	expect("early", false, early.Close())

	writer, err := os.Create("a")
	expect("a", true, err)
	_, err = os.ReadFile("a")
	expect("a", true, err)
	expect("b", true, os.Rename("a", "b"))
	expect("b", false, writer.Close())

	// None of these has a close to follow it.
	expect("b", false, errors.Join(os.Truncate("b", 1), os.Chtimes("b", time.Time{}, time.Now())))
	expect("link", false, os.Link("b", "link"))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
