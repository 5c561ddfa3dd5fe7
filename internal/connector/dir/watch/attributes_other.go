//go:build !linux && !windows && !darwin

package watch

import (
	"io/fs"
	"time"
)

func markedHidden(fs.FileInfo) bool { return false }

func birthTime(string, fs.FileInfo) time.Time { return time.Time{} }
