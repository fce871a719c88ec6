//go:build !linux

package supervisor

import "syscall"

// Only Linux lets a process adopt orphans. Elsewhere, one that leaves its process group is out of reach.
func adoptOrphans() {}

func killAll(shell int) {
	_ = syscall.Kill(-shell, syscall.SIGKILL) // It fails if all of them have gone.
}
