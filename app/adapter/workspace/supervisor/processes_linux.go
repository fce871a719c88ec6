package supervisor

import (
	"bytes"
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

// signalAll sends a signal, once, to the shell's process group and to each descendant that has left it.
func signalAll(shellPID int, signal syscall.Signal) {
	others := descendantsOutside(shellPID)
	_ = syscall.Kill(-shellPID, signal) // It fails if the whole group has exited.
	for _, pid := range others {
		_ = syscall.Kill(pid, signal) // It fails if the process has just exited.
	}
}

// killAll kills the command's processes, and any that they start meanwhile, until there are none.
func (s *shell) killAll() {
	if os.Getpid() == 1 {
		// This is the first process of a sandbox, where -1 stands for all the others. None outlives this one.
		_ = syscall.Kill(-1, syscall.SIGKILL)
		return
	}
	_ = syscall.Kill(-s.pid, syscall.SIGKILL) // It fails if the whole group has exited.
	deadline := time.After(killTimeout)
	for {
		select {
		case <-s.childless:
			return
		case <-deadline:
			return
		case <-time.After(time.Millisecond):
			signalAll(s.pid, syscall.SIGKILL)
		}
	}
}

// descendantsOutside lists this process's descendants that are not in a process group.
func descendantsOutside(group int) []int {
	children := map[int][]int{}
	groups := map[int]int{}
	for _, pid := range otherProcesses() {
		parent, itsGroup := parentAndGroup(pid)
		children[parent] = append(children[parent], pid)
		groups[pid] = itsGroup
	}
	var outside []int
	family := []int{os.Getpid()}
	for i := 0; i < len(family); i++ {
		for _, child := range children[family[i]] {
			family = append(family, child)
			if groups[child] != group {
				outside = append(outside, child)
			}
		}
	}
	return outside
}

// otherProcesses lists the processes that this one can see. In a sandbox, they are the command's.
func otherProcesses() []int {
	entries, _ := os.ReadDir("/proc") // Without /proc, there is no way to find them.
	var pids []int
	self := os.Getpid()
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && pid != self {
			pids = append(pids, pid)
		}
	}
	return pids
}

// processFile returns a file of a process in /proc, or nothing if the process has exited.
func processFile(pid int, name string) []byte {
	text, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + name)
	return text
}

// parentAndGroup returns the ids of a process's parent and of its process group, or zeros if they can't be read.
func parentAndGroup(pid int) (parent, group int) {
	stat := processFile(pid, "stat")
	// The file reads "pid (name) state parent group …", and the name may hold spaces and parentheses.
	afterName := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(afterName) < 3 {
		return 0, 0
	}
	parent, _ = strconv.Atoi(string(afterName[1]))
	group, _ = strconv.Atoi(string(afterName[2]))
	return parent, group
}
