// Package inuse tells whether a program has a file open for writing, as far as the system knows.
package inuse

import (
	"io/fs"
	"os"
	"syscall"
)

// State is what the system says of a file's writers.
type State int

// The states.
const (
	Unknown State = iota // as on most network shares
	Writing
	Closed
)

// Check opens a file with os.OpenFile, or that of an os.Root, and asks about it.
func Check(open func(string, int, fs.FileMode) (*os.File, error), name string) State {
	// The name may have become a pipe's, which would never open.
	file, err := open(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		if heldExclusively(err) {
			return Writing
		}
		return Unknown
	}
	defer file.Close()
	return check(file)
}
