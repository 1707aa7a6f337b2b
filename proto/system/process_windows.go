package system

import (
	"errors"
	"os/exec"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Alive reports whether a process exists.
func Alive(pid int) bool {
	process, err := windows.OpenProcess(windows.SYNCHRONIZE, false, uint32(pid))
	if err != nil {
		return errors.Is(err, windows.ERROR_ACCESS_DENIED)
	}
	defer windows.CloseHandle(process)
	event, _ := windows.WaitForSingleObject(process, 0)
	return event != windows.WAIT_OBJECT_0
}

// Detach keeps the terminal's Ctrl-C from a command that is yet to be started.
func Detach(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_NEW_PROCESS_GROUP
}

// Terminate asks a started command to end. Windows can ask only one that is detached and shares a console, so any other is killed.
func Terminate(cmd *exec.Cmd) error {
	detached := cmd.SysProcAttr != nil && cmd.SysProcAttr.CreationFlags&windows.CREATE_NEW_PROCESS_GROUP != 0
	if detached && windows.GenerateConsoleCtrlEvent(windows.CTRL_BREAK_EVENT, uint32(cmd.Process.Pid)) == nil {
		return nil
	}
	return cmd.Process.Kill()
}

// StartGroup starts a command detached, so that the end of its context kills all that it has started too.
// Call release after waiting for it.
//
// Here the group is a job object, which is also killed by release, and by the end of this process however that comes.
func StartGroup(cmd *exec.Cmd) (release func(), err error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	release = sync.OnceFunc(func() {
		_ = windows.TerminateJobObject(job, 137) // Closing it alone would give the exit code 0.
		_ = windows.CloseHandle(job)
	})
	Detach(cmd)
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_SUSPENDED // Or it could start a process before it is in the job.
	if cmd.Cancel != nil { // Only a command with a context has one, or may.
		cmd.Cancel = func() error { release(); return nil }
	}
	if err = cmd.Start(); err != nil {
		release()
		return nil, err
	}
	if err = enroll(job, cmd.Process.Pid); err == nil {
		err = resume(cmd.Process.Pid)
	}
	if err != nil {
		release()
		_, _ = cmd.Process.Kill(), cmd.Wait()
		return nil, err
	}
	return release, nil
}

func enroll(job windows.Handle, pid int) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return err
	}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process)
	return windows.AssignProcessToJobObject(job, process)
}

// resume finds the first thread of a suspended process, whose handle os/exec doesn't keep.
func resume(pid int) error {
	threads, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(threads)
	entry := windows.ThreadEntry32{Size: uint32(unsafe.Sizeof(windows.ThreadEntry32{}))}
	for err = windows.Thread32First(threads, &entry); err == nil && entry.OwnerProcessID != uint32(pid); {
		err = windows.Thread32Next(threads, &entry)
	}
	if err != nil {
		return err
	}
	thread, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME, false, entry.ThreadID)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(thread)
	_, err = windows.ResumeThread(thread)
	return err
}
