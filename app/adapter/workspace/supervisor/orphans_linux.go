package supervisor

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
	"time"
)

// adoptOrphans makes this the parent of whatever loses its own, so that a daemon can't slip away.
func adoptOrphans() {
	const setChildSubreaper = 36
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, setChildSubreaper, 1, 0) // Without it, the process group is still killed.
}

// killAll kills its children, whose own it then adopts, until there are none. In a sandbox, the kernel does that.
func killAll(shell int) {
	_ = syscall.Kill(-shell, syscall.SIGKILL) // It fails if all of them have gone.
	for deadline := time.Now().Add(2 * time.Second); os.Getpid() != 1 && time.Now().Before(deadline); {
		if pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); err == syscall.ECHILD { //nolint:errorlint // It is a bare Errno.
			return
		} else if pid == 0 {
			killChildren()
			time.Sleep(time.Millisecond)
		}
	}
}

func killChildren() {
	processes, _ := os.ReadDir("/proc") // What can't be seen can't be killed.
	for _, process := range processes {
		stat, _ := os.ReadFile("/proc/" + process.Name() + "/stat")
		afterName := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if pid, err := strconv.Atoi(process.Name()); err == nil && len(afterName) > 1 && string(afterName[1]) == strconv.Itoa(os.Getpid()) {
			_ = syscall.Kill(pid, syscall.SIGKILL) // It fails if that has just gone.
		}
	}
}
