// Package watchdog cleans up after this process if it is killed: it ends the programs that the
// process started, and removes its temporary folders.
package watchdog

import (
	"os"
	"os/exec"
)

// Group is a program, and all that it starts.
type Group struct {
	process *os.Process
	watch
}

// Start starts a program. Its group is killed if this process ends before it calls Release.
func Start(cmd *exec.Cmd) (*Group, error) {
	g := &Group{}
	return g, g.start(cmd)
}
