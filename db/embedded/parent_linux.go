package embedded

import "syscall"

// dieWithParent makes PostgreSQL shut down at once when its parent exits.
func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGQUIT }
