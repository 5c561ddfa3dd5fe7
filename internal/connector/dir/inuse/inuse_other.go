//go:build !linux && !windows

package inuse

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"time"
)

func heldExclusively(error) bool { return false }

// check asks lsof, which sees only this user's programs on this machine, and so never proves a file closed.
func check(file *os.File) State {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	// Each descriptor's access is a line: ar, aw, or au for both.
	fields, _ := exec.CommandContext(ctx, "/usr/sbin/lsof", "-w", "-Fa", "--", file.Name()).Output()
	if bytes.Contains(fields, []byte("\naw\n")) || bytes.Contains(fields, []byte("\nau\n")) {
		return Writing
	}
	return Unknown
}
