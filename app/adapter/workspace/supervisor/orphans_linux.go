package supervisor

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"syscall"
	"time"
)

// killTimeout is how long killAll keeps trying.
const killTimeout = 2 * time.Second

// adoptOrphans makes this process the parent of each descendant that loses its own, so that a daemon can be killed too.
func adoptOrphans() {
	const setChildSubreaper = 36
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, setChildSubreaper, 1, 0) // If it fails, the process group is still killed.
}

// killAll kills the shell's process group. It then kills this process's children, and the orphans
// that they leave to it, until there are none.
func killAll(shellPID int) {
	_ = syscall.Kill(-shellPID, syscall.SIGKILL) // It fails if the whole group has exited.
	if os.Getpid() == 1 {
		return // This is the first process of a sandbox, so the kernel kills the rest when it exits.
	}
	deadline := time.Now().Add(killTimeout)
	for time.Now().Before(deadline) {
		reaped, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil)
		if errors.Is(err, syscall.ECHILD) {
			return
		}
		if reaped == 0 { // There are children, and all of them are alive.
			killChildren()
			time.Sleep(time.Millisecond)
		}
	}
}

func killChildren() {
	entries, _ := os.ReadDir("/proc") // Without /proc, there is no way to find them.
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err == nil && parentOf(pid) == os.Getpid() {
			_ = syscall.Kill(pid, syscall.SIGKILL) // It fails if the child has just exited.
		}
	}
}

// parentOf returns the id of a process's parent, or 0 if it can't be read.
func parentOf(pid int) int {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	if err != nil {
		return 0
	}
	// The file reads "pid (name) state parent …", and the name may hold spaces and parentheses.
	afterName := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(afterName) < 2 {
		return 0
	}
	parent, _ := strconv.Atoi(string(afterName[1]))
	return parent
}
