package shard_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/debatch/debatch/internal/engine/state"
	"github.com/debatch/debatch/internal/testkit/enginetest"
	"github.com/debatch/debatch/internal/testkit/inputtest"
)

func labelled(label string) string { return "<Batch><R k='a' label='" + label + "'/></Batch>" }

// zipped is an archive of n files, the last name first. Each has one record, labelled with its name.
func zipped(n int) (archive string, names []string) {
	var files []string
	for i := range n {
		names = append(names, fmt.Sprintf("n%03d.xml", i+1))
		files = append([]string{"in/" + names[i], labelled(names[i])}, files...)
	}
	return inputtest.Zip(files...), names
}

func labels(e *enginetest.Engine) (names []string) {
	for _, c := range e.Accepted {
		names = append(names, strings.Split(c.Body, "'")[3])
	}
	return names
}

func TestArchivesFilesTakeItsPlaceInNameOrder(t *testing.T) {
	for _, options := range []string{"", ", concurrency: {batches: 1}", ", concurrency: {batches: 3}"} {
		e := enginetest.New(t, enginetest.ByKey+options)
		archive, names := zipped(25) // more than one write admits
		e.Admit("orders/before.xml", labelled("before.xml"))
		e.Admit("orders/week.zip", archive)
		e.UploadAs("orders/after.xml", labelled("after.xml"))
		e.Wait(time.Hour)
		if want := slices.Concat([]string{"before.xml"}, names, []string{"after.xml"}); !slices.Equal(labels(e), want) {
			t.Errorf("with %q came %v", options, labels(e))
		}
	}
}

func TestSendersNumberIsInTheFilesNameOrItsOwnArchives(t *testing.T) {
	e := enginetest.New(t, enginetest.ByKey+`, number: {name: 'n(\d+)'}`)
	e.UploadAs("orders/n3.zip", inputtest.Zip("plain.xml", labelled("plain.xml")))
	archive, _ := zipped(2)
	e.UploadAs("orders/n9.zip", archive)
	if want := []string{"n001.xml", "n002.xml", "plain.xml"}; !slices.Equal(labels(e), want) {
		t.Errorf("came %v, want %v", labels(e), want)
	}
}

func TestNothingComesOfADamagedArchive(t *testing.T) {
	e := enginetest.New(t, enginetest.ByKey)
	archive, _ := zipped(3)
	damaged := []byte(archive)
	damaged[strings.Index(archive, "in/n001.xml")+len("in/n001.xml")+5] ^= 0x10
	b := e.Batch(e.UploadAs("orders/week.zip", string(damaged)))
	if b.State != state.BatchRejected || !strings.Contains(b.Rejection.Cause, "n001.xml") || len(e.Calls) > 0 {
		t.Errorf("the archive is %s (%v), after %d calls", b.State, b.Rejection, len(e.Calls))
	}
}
