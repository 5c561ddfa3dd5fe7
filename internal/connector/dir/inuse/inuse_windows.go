package inuse

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

func heldExclusively(err error) bool { return errors.Is(err, windows.ERROR_SHARING_VIOLATION) }

// check opens the file again and denies writers, which fails if there is one, even across a share.
func check(file *os.File) State {
	name, err := windows.UTF16PtrFromString(file.Name())
	if err != nil {
		return Unknown
	}
	handle, err := windows.CreateFile(name, windows.GENERIC_READ, windows.FILE_SHARE_READ|windows.FILE_SHARE_DELETE,
		nil, windows.OPEN_EXISTING, windows.FILE_ATTRIBUTE_NORMAL, 0)
	switch {
	case heldExclusively(err):
		return Writing
	case err != nil:
		return Unknown
	}
	_ = windows.CloseHandle(handle)
	return Closed
}
