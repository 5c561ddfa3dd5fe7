//go:build unix

package watchdog

import (
	"fmt"
	"io"
	"os/exec"
	"syscall"
)

// watch is a shell that reads a pipe from this process. However the process dies, the pipe ends.
// The zero value, as on a machine with no shell, does nothing.
type watch struct {
	shell *exec.Cmd
	pipe  io.WriteCloser
}

func newWatch(script string, args ...string) watch {
	shell := exec.Command("/bin/sh", append([]string{"-c", "trap '' HUP INT TERM; " + script, "debatch-watchdog"}, args...)...)
	shell.Env = []string{"PATH=/usr/bin:/bin"}
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // a kill of our own group spares it
	pipe, err := shell.StdinPipe()
	if err != nil || shell.Start() != nil {
		return watch{}
	}
	return watch{shell, pipe}
}

// Release ends the watch, and leaves what was watched as it is.
func (w watch) Release() {
	if w.shell != nil {
		_ = w.shell.Process.Kill()
		_ = w.shell.Wait() // which closes the pipe
	}
}

func (g *Group) start(cmd *exec.Cmd) error {
	g.watch = newWatch(`read -r group || exit; read -r _; kill -s KILL -- "-$group"`)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		g.Release()
		return err
	}
	if g.process = cmd.Process; g.pipe != nil {
		fmt.Fprintln(g.pipe, g.process.Pid)
	}
	return nil
}

// Kill ends the group and, on Linux, the groups that its members' descendants have made.
func (g *Group) Kill() {
	for _, group := range groupsUnder(g.process.Pid) {
		_ = syscall.Kill(-group, syscall.SIGKILL)
	}
}

// Folder removes a folder if this process ends before it calls release.
func Folder(path string) (release func()) { return watchFolder(path).Release }

func watchFolder(path string) watch { return newWatch(`read -r _; rm -rf -- "$1"`, path) }
