//go:build !linux

package outfile

import (
	"errors"
	"os"
)

func newDraft(path string) (*draft, error) { return newHiddenDraft(path) }

func startWriteBack(*os.File, int64, int64) {}

func sharedDevice(*os.File) (device uint64, ok bool) { return 0, false }

func syncDevice(*os.File) error { return errors.ErrUnsupported }

func writeFault(*os.File) error { return nil }
