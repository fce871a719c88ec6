//go:build !linux

package embedded

import "syscall"

// Only Linux can tie a process's life to its parent's.
func dieWithParent(*syscall.SysProcAttr) {}
