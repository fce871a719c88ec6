//go:build !linux

package supervisor

import "syscall"

// adoptOrphans does nothing, because only Linux lets a process adopt orphans.
// Elsewhere, a process that leaves its process group is out of reach.
func adoptOrphans() {}

// killAll kills the shell's process group.
func killAll(shellPID int) {
	_ = syscall.Kill(-shellPID, syscall.SIGKILL) // It fails if the whole group has exited.
}
