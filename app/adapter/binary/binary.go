// Package binary finds Millrace's own program, which is started again as a supervisor or a helper.
package binary

import (
	"os"
	"runtime"
)

// Path is the path of this program. On Linux it works even after an upgrade has replaced the file.
var Path = func() string {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe"
	}
	name, _ := os.Executable() // Without it, each process reports that it can't start.
	return name
}()
