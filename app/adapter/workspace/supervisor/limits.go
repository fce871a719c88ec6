package supervisor

// Limits bounds what a sandboxed command uses. The supervisor measures that, and doesn't leave it to the kernel: cgroups
// need privileges, and resource limits count address space that is only reserved, and bind each process by itself.
type Limits struct {
	// MemoryBytes is for all of the command's processes together.
	MemoryBytes int64
	// Processes counts their threads too.
	Processes int64
	// DiskBytes is for all that is in Folders, whichever command has written it.
	DiskBytes int64
	Folders   []string
}

// Limit names one of the Limits. The empty name stands for none.
type Limit string

// The limits that a command can exceed.
const (
	Memory    Limit = "memory"
	Processes Limit = "processes"
	Disk      Limit = "disk"
)
