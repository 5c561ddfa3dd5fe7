package inuse

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// heldExclusively recognises a file that an SMB client holds, or on which a file server has a write lease.
func heldExclusively(err error) bool {
	return errors.Is(err, unix.EBUSY) || errors.Is(err, unix.EWOULDBLOCK)
}

const zfsMagic = 0x2fc12fc1

// check asks for a read lease, which the kernel refuses while this machine has a writer. Only the
// file's owner, or a process with CAP_LEASE, may ask.
func check(file *os.File) State {
	var system unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &system) != nil {
		return Unknown
	}
	granted := Unknown // other machines may write to it
	switch uint32(system.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC:
		return Unknown // these also refuse a lease that their server has not delegated
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.BCACHEFS_SUPER_MAGIC, zfsMagic, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC:
		granted = Closed
	}
	switch _, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK); {
	case errors.Is(err, unix.EAGAIN):
		return Writing
	case err != nil:
		return Unknown
	}
	_, _ = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK) // closing the file ends it too
	return granted
}
