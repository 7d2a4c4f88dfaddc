//go:build unix

package exec

import (
	osexec "os/exec"
	"runtime"
	"syscall"
)

// runAndReap runs a program in a process group of its own and then ends the
// group, so that nothing it started outlives a time-out or writes to its outputs.
func runAndReap(cmd *osexec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	// To the kernel, the parent is the thread that started the program.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		return err
	}
	defer syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) //nolint:errcheck // the group is usually gone
	return cmd.Wait()
}
