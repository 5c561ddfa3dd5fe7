package inuse

import (
	"encoding/binary"
	"time"

	"golang.org/x/sys/unix"
)

// Events knows from inotify which of a folder's files are being written. It sees every user's
// programs on this machine, but only what they have done since the first Follow.
type Events struct {
	fd, watch int
	files     map[string]activity // nil until fd is open
	buffer    []byte
	// moved is of the file that is being renamed, whose two events share a cookie.
	moved  activity
	cookie uint32
}

type activity struct {
	// opens counts those that are yet to be closed, and visits those of them that came after the last write.
	opens, visits int
	// counted means that opens includes the writer's, which may be from before the file was watched.
	counted bool
	// written means created or changed since a writer last closed it.
	written bool
	// doubted is when a program closed it that was probably not its writer, if it has not been written since.
	doubted time.Time
}

// maxDoubt ends the wait for a close that may never be seen: inotify reports two in a row as one.
const maxDoubt = 5 * time.Minute

// Follow starts or goes on watching the folder that a path now names. Where inotify cannot be had, it sees no writer.
func (e *Events) Follow(folder string) {
	if e.files == nil {
		fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
		if err != nil {
			return
		}
		*e = Events{fd: fd, watch: -1, files: map[string]activity{}, buffer: make([]byte, 16<<10)}
	}
	const wanted = unix.IN_CREATE | unix.IN_OPEN | unix.IN_MODIFY | unix.IN_CLOSE | unix.IN_MOVE | unix.IN_DELETE | unix.IN_EXCL_UNLINK
	if watch, _ := unix.InotifyAddWatch(e.fd, folder, wanted); watch != e.watch {
		_, _ = unix.InotifyRmWatch(e.fd, uint32(e.watch)) // it may have gone with its folder
		e.watch = watch
		clear(e.files)
	}
	e.read()
}

// Writing reports whether a file has been written by a program that has yet to close it.
func (e *Events) Writing(name string) bool {
	e.read()
	file := e.files[name]
	return file.written && file.opens > 0 && (file.doubted.IsZero() || time.Since(file.doubted) < maxDoubt)
}

// Close stops watching.
func (e *Events) Close() {
	if e.files != nil {
		_ = unix.Close(e.fd)
		e.files = nil
	}
}

func (e *Events) read() {
	for e.files != nil {
		n, err := unix.Read(e.fd, e.buffer)
		if err != nil {
			return
		}
		for rest := e.buffer[:n]; len(rest) > 0; {
			var event unix.InotifyEvent
			size, err := binary.Decode(rest, binary.NativeEndian, &event)
			if err != nil {
				return
			}
			end := size + int(event.Len)
			e.note(event, unix.ByteSliceToString(rest[size:end]))
			rest = rest[end:]
		}
	}
}

func (e *Events) note(event unix.InotifyEvent, name string) {
	if event.Mask&unix.IN_Q_OVERFLOW != 0 {
		clear(e.files) // a close may have been missed
	}
	if int(event.Wd) != e.watch || event.Mask&unix.IN_ISDIR != 0 || name == "" {
		return
	}
	file := e.files[name]
	switch event.Mask {
	case unix.IN_CREATE:
		file = activity{counted: true, written: true}
	case unix.IN_OPEN:
		file.opens++
		file.visits++
	case unix.IN_MODIFY:
		if !file.counted {
			file.opens++
		}
		file = activity{opens: file.opens, counted: true, written: true}
	case unix.IN_CLOSE_WRITE:
		// A program such as touch opens a file for writing, and leaves it to its writer.
		file.written, file.doubted = file.written && file.visits > 0 && file.opens > 1, time.Now()
		fallthrough
	case unix.IN_CLOSE_NOWRITE:
		file.opens, file.visits = max(file.opens-1, 0), max(file.visits-1, 0)
	case unix.IN_MOVED_TO:
		if file = (activity{}); event.Cookie == e.cookie {
			file = e.moved
		}
	case unix.IN_MOVED_FROM, unix.IN_DELETE:
		e.moved, e.cookie = file, event.Cookie
		delete(e.files, name)
		return
	}
	e.files[name] = file
}
