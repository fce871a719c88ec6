package workspace

import (
	"cmp"
	"fmt"
	"os"

	"millrace/app/adapter/workspace/supervisor"
)

const (
	defaultMemoryBytes = 4 << 30
	defaultProcesses   = 2048
	defaultDiskBytes   = 10 << 30
	// processHeadroom is how many processes a user's other commands may add before the kernel refuses this one more.
	processHeadroom = 2048
)

// Limits bounds each sandboxed command. A field that is zero has its default.
type Limits struct {
	MemoryBytes int64
	Processes   int64
	DiskBytes   int64
}

// LimitError says which limit a command was killed for. Its output up to then is still there.
type LimitError string

func (e LimitError) Error() string { return string(e) }

func (l Limits) forSupervisor() *supervisor.Limits {
	return &supervisor.Limits{
		MemoryBytes: cmp.Or(l.MemoryBytes, defaultMemoryBytes),
		Processes:   cmp.Or(l.Processes, defaultProcesses),
		DiskBytes:   cmp.Or(l.DiskBytes, defaultDiskBytes),
		Folders:     []string{mountPoint, "/home", "/tmp"},
	}
}

// limitError returns the error for a limit that a command has exceeded, or nil if it has exceeded none.
func limitError(exceeded supervisor.Limit, limits *supervisor.Limits) error {
	const remedy = "Have it use less, or ask the operator to raise "
	switch exceeded {
	case supervisor.Memory:
		return LimitError(fmt.Sprintf("the command went over the sandbox's limit of %d MiB of memory. "+
			remedy+"MILLRACE_SANDBOX_MEMORY", limits.MemoryBytes>>20))
	case supervisor.Processes:
		return LimitError(fmt.Sprintf("the command went over the sandbox's limit of %d processes and threads. "+
			remedy+"MILLRACE_SANDBOX_PROCESSES", limits.Processes))
	case supervisor.Disk:
		return LimitError(fmt.Sprintf("the workspace, with its HOME and /tmp, went over the sandbox's limit of %d MiB of disk. "+
			remedy+"MILLRACE_SANDBOX_DISK", limits.DiskBytes>>20))
	default:
		return nil
	}
}

// processCeiling returns shell code that has the kernel stop processes which multiply faster than the supervisor counts.
// The kernel may count all that the user has on the machine, so the ceiling stands well above what is there now.
func processCeiling(limits *supervisor.Limits) string {
	var load string
	var running, existing int64
	text, _ := os.ReadFile("/proc/loadavg") // If it can't be read, the headroom has to do.
	_, _ = fmt.Sscanf(string(text), "%s %s %s %d/%d", &load, &load, &load, &running, &existing)
	// It fails if the server's own limit is lower, which then holds.
	return fmt.Sprintf("ulimit -u %d 2>&-; ", existing+limits.Processes+processHeadroom)
}
