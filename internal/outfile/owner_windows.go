package outfile

import "os"

// ownerStream is an alternate data stream, which stays with a file under any of its names.
const ownerStream = ":debatch.message"

// setOwner does nothing on a file system that has no such streams.
func setOwner(file *os.File, owner string) {
	_ = os.WriteFile(file.Name()+ownerStream, []byte(owner), 0o666)
}

// ownerOf is empty if it cannot be told.
func ownerOf(path string) string {
	owner, _ := os.ReadFile(path + ownerStream)
	return string(owner)
}
