//go:build !linux

package inuse

// Events is of use only on Linux.
type Events struct{}

// Follow does nothing.
func (*Events) Follow(string) {}

// Writing reports false.
func (*Events) Writing(string) bool { return false }

// Close does nothing.
func (*Events) Close() {}
