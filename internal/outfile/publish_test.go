package outfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

var drafts = map[string]func(string) (*draft, error){"the system's best": newDraft, "hidden": newHiddenDraft}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func text(content string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.Copy(w, struct{ io.Reader }{strings.NewReader(content)})
		return err
	}
}

// wantOnly checks that path has this content and no neighbour.
func wantOnly(t *testing.T, path, content string) {
	t.Helper()
	got, err := os.ReadFile(path)
	must(t, err)
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 || string(got) != content {
		t.Errorf("the folder holds %v, and the file %.20q", entries, got)
	}
}

func TestPublish(t *testing.T) {
	big := strings.Repeat("x", 2*writeBackBytes+1)
	for name, create := range drafts {
		for _, durable := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s draft, durable %v", name, durable), func(t *testing.T) {
				path := filepath.Join(t.TempDir(), "a", "b", "1.xml")
				failing := func(w io.Writer) error { return errors.Join(text("half")(w), io.ErrClosedPipe) }
				if err := publish(create, path, options{durable: durable}, failing); !errors.Is(err, io.ErrClosedPipe) {
					t.Errorf("a failed write gives %v", err)
				}
				if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) > 0 {
					t.Errorf("a failed write leaves %v", entries)
				}
				for range 2 {
					must(t, publish(create, path, options{durable: durable}, text(big+"a")))
				}
				for _, other := range []string{big + "b", "short"} {
					if _, ok := errors.AsType[*ExistsError](publish(create, path, options{durable: durable}, text(other))); !ok {
						t.Error("other content was accepted")
					}
				}
				wantOnly(t, path, big+"a")
			})
		}
	}
}

func TestPublish_TakesNoUnmarkedFileForItsOwnersRepeat(t *testing.T) {
	path := filepath.Join(t.TempDir(), "orders.xml")
	must(t, Publish(path, text("same")))
	if taken, ok := errors.AsType[*ExistsError](PublishDurably(path, "m2", text("same"))); !ok || !taken.Unmarked {
		t.Errorf("got %v", taken)
	}
}

func TestPublish_LetsOneOfTwoContentsWin(t *testing.T) {
	for name, create := range drafts {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "a", "1.xml")
			errs := make([]error, 8)
			var wg sync.WaitGroup
			for i := range errs {
				wg.Go(func() { errs[i] = publish(create, path, options{durable: true}, text(fmt.Sprint(i%2))) })
			}
			wg.Wait()
			winner, err := os.ReadFile(path)
			must(t, err)
			for i, err := range errs {
				_, refused := errors.AsType[*ExistsError](err)
				if won := fmt.Sprint(i%2) == string(winner); won && err != nil || !won && !refused {
					t.Errorf("%s won, and writer %d got %v", winner, i, err)
				}
			}
			wantOnly(t, path, string(winner))
		})
	}
}

func TestPublish_SurvivesAKill(t *testing.T) {
	if path := os.Getenv("DEBATCH_TEST_PATH"); path != "" {
		must(t, publish(drafts[os.Getenv("DEBATCH_TEST_DRAFT")], path, options{durable: true}, func(w io.Writer) error {
			fmt.Fprintln(io.MultiWriter(w, os.Stdout), "half")
			_, err := io.ReadAll(os.Stdin) // until it is killed
			return err
		}))
		return
	}
	for name, create := range drafts {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "1.xml")
			writer := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestPublish_SurvivesAKill$")
			writer.Env = append(os.Environ(), "DEBATCH_TEST_PATH="+path, "DEBATCH_TEST_DRAFT="+name)
			_, inErr := writer.StdinPipe()
			output, outErr := writer.StdoutPipe()
			must(t, errors.Join(inErr, outErr, writer.Start()))
			if line, err := bufio.NewReader(output).ReadString('\n'); line != "half\n" {
				t.Fatalf("the writer said %q, %v", line, err)
			}
			must(t, writer.Process.Kill())
			_ = writer.Wait() // it was killed

			if visible, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "[^.]*")); len(visible) > 0 {
				t.Errorf("a consumer could take %v", visible)
			}
			must(t, publish(create, path, options{durable: true}, text("whole")))
			wantOnly(t, path, "whole")
		})
	}
}
