package outfile

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

const descriptors = "/proc/self/fd/"

var hasDescriptors = sync.OnceValue(func() bool { return unix.Access(descriptors, unix.F_OK) == nil })

// newDraft prefers a file with no name at all, which the kernel frees if the process dies.
func newDraft(path string) (*draft, error) {
	if !hasDescriptors() {
		return newHiddenDraft(path)
	}
	fd, err := unix.Open(filepath.Dir(path), unix.O_TMPFILE|unix.O_RDWR|unix.O_CLOEXEC, 0o666)
	if errors.Is(err, unix.ENOENT) {
		return nil, &os.PathError{Op: "create", Path: path, Err: err}
	}
	if err != nil {
		return newHiddenDraft(path)
	}
	file := os.NewFile(uintptr(fd), path)
	link := func(path string) error {
		err := unix.Linkat(unix.AT_FDCWD, descriptors+strconv.Itoa(fd), unix.AT_FDCWD, path, unix.AT_SYMLINK_FOLLOW)
		if err != nil {
			return &os.PathError{Op: "create", Path: path, Err: err}
		}
		return nil
	}
	return &draft{file, link, func() { _ = file.Close() }}, nil
}

// startWriteBack is only a hint: the fsync that follows reports any fault.
func startWriteBack(file *os.File, offset, length int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
}

// sharedDevice tells the file systems whose syncfs is known to be as good as an fsync of each
// file. That of a network or FUSE file system may do nothing.
func sharedDevice(file *os.File) (device uint64, ok bool) {
	var system unix.Statfs_t
	var stat unix.Stat_t
	if fd := int(file.Fd()); unix.Fstatfs(fd, &system) != nil || unix.Fstat(fd, &stat) != nil {
		return 0, false
	}
	switch uint32(system.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC:
		return stat.Dev, stat.Size < writeBackBytes
	}
	return 0, false
}

// syncDevice ends with an fsync, because syncfs may write its last blocks after it has flushed the disk's cache.
func syncDevice(file *os.File) error {
	if err := unix.Syncfs(int(file.Fd())); err != nil {
		return err
	}
	return file.Sync()
}

// writeFault reports a failure to write this file's data, which another's syncfs need not see.
func writeFault(file *os.File) error {
	if err := unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WAIT_AFTER); err != nil {
		return &os.PathError{Op: "sync", Path: file.Name(), Err: err}
	}
	return nil
}
