package watchdog

import (
	"bufio"
	"io"
	"os/exec"
	"testing"
)

func TestGroup_KillEndsAChildInAGroupOfItsOwn(t *testing.T) {
	cmd := exec.Command("sh", "-c", "setsid sh -c 'sleep 3600 & echo started; wait' & wait")
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	group, err := Start(cmd)
	must(t, err)
	defer group.Release()
	output := bufio.NewReader(stdout)
	_, err = output.ReadString('\n')
	must(t, err)

	group.Kill()
	_, err = io.ReadAll(output) // which ends only once sleep has too
	must(t, err)
	if err := cmd.Wait(); err == nil {
		t.Error("the program was not killed")
	}
}
