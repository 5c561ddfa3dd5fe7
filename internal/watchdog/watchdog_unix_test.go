//go:build unix

package watchdog

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// die does to a watch what this process's death would, and waits for it to act.
func (w watch) die(t *testing.T) {
	must(t, w.pipe.Close())
	must(t, w.shell.Wait())
}

func TestGroup_EndsWithThisProcess(t *testing.T) {
	cmd := exec.Command("sh", "-c", "sleep 3600 & echo started; wait")
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	group, err := Start(cmd)
	must(t, err)
	output := bufio.NewReader(stdout)
	_, err = output.ReadString('\n')
	must(t, err)

	group.die(t)
	_, err = io.ReadAll(output) // which ends only once sleep has too
	must(t, err)
	if err := cmd.Wait(); err == nil {
		t.Error("the program was not killed")
	}
}

func TestFolder_StaysOnceReleased(t *testing.T) {
	dir := t.TempDir()
	Folder(dir)()
	_, err := os.Stat(dir)
	must(t, err)
}

func TestFolder_GoesWithThisProcess(t *testing.T) {
	dir := t.TempDir()
	watchFolder(dir).die(t)
	if _, err := os.Stat(dir); !os.IsNotExist(err) {
		t.Errorf("the folder is still there: %v", err)
	}
}
