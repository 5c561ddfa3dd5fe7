package watch

import (
	"io/fs"
	"syscall"
	"time"
)

func markedHidden(fs.FileInfo) bool { return false }

func birthTime(_ string, info fs.FileInfo) time.Time {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return time.Unix(stat.Birthtimespec.Unix())
	}
	return time.Time{}
}
