package watch

import (
	"io/fs"
	"time"

	"golang.org/x/sys/unix"
)

func markedHidden(fs.FileInfo) bool { return false }

// birthTime is zero where the file system does not store it.
func birthTime(path string, _ fs.FileInfo) time.Time {
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &stat) != nil || stat.Mask&unix.STATX_BTIME == 0 {
		return time.Time{}
	}
	return time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec))
}
