//go:build linux || darwin

package outfile

import (
	"os"

	"golang.org/x/sys/unix"
)

const ownerAttribute = "user.debatch.message"

// setOwner does nothing on a file system that has no extended attributes.
func setOwner(file *os.File, owner string) {
	_ = unix.Fsetxattr(int(file.Fd()), ownerAttribute, []byte(owner), 0)
}

// ownerOf is empty if it cannot be told.
func ownerOf(path string) string {
	owner := make([]byte, 256)
	n, err := unix.Getxattr(path, ownerAttribute, owner)
	if err != nil {
		return ""
	}
	return string(owner[:n])
}
