//go:build !linux

package supervisor

import "syscall"

// adoptOrphans does nothing, because only Linux lets a process adopt orphans.
// Elsewhere, a process that leaves its process group is out of reach.
func adoptOrphans() {}

// signalAll sends a signal to the shell's process group.
func signalAll(shellPID int, signal syscall.Signal) {
	_ = syscall.Kill(-shellPID, signal) // It fails if the whole group has exited.
}

// killAll kills the shell's process group.
func (s *shell) killAll() { signalAll(s.pid, syscall.SIGKILL) }
