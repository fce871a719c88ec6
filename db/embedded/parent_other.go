//go:build !linux

package embedded

import "syscall"

// dieWithParent does nothing, because only Linux can tie a process's life to its parent's.
func dieWithParent(*syscall.SysProcAttr) {}
