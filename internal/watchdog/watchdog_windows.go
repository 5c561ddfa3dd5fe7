package watchdog

import (
	"os/exec"
	"sync"
	"unsafe"

	"golang.org/x/sys/windows"
)

// watch is a job object, whose processes Windows ends when its last handle is closed.
// With no job, only the program itself can be killed.
type watch struct {
	mu  sync.Mutex
	job windows.Handle
}

func (w *watch) setLimits(flags uint32) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags
	_, err := windows.SetInformationJobObject(w.job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return err
}

// Release ends the watch, and leaves what was watched as it is.
func (w *watch) Release() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.job != 0 {
		_ = w.setLimits(0)
		_ = windows.CloseHandle(w.job)
		w.job = 0
	}
}

func (g *Group) start(cmd *exec.Cmd) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	g.process = cmd.Process
	if g.job, _ = windows.CreateJobObject(nil, nil); g.job != 0 && g.setLimits(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE) == nil {
		_ = g.process.WithHandle(func(process uintptr) { _ = windows.AssignProcessToJobObject(g.job, windows.Handle(process)) })
	}
	return nil
}

// Kill ends the group.
func (g *Group) Kill() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.job != 0 {
		_ = windows.TerminateJobObject(g.job, 1)
	}
	_ = g.process.Kill()
}

// Folder does nothing on Windows, which has no way to remove a folder when a process ends.
func Folder(string) (release func()) { return func() {} }
