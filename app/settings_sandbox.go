package app

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"millrace/app/adapter/workspace"
)

// SandboxSettings limits each sandboxed command. Zero stands for a limit's default.
type SandboxSettings struct {
	SandboxMemory    ByteSize     `env:"MILLRACE_SANDBOX_MEMORY" placeholder:"SIZE" help:"How much memory a sandboxed command may use. By default, 4GiB."`
	SandboxProcesses ProcessCount `env:"MILLRACE_SANDBOX_PROCESSES" placeholder:"COUNT" help:"How many processes and threads it may have at once. By default, 2048."`
	SandboxDisk      ByteSize     `env:"MILLRACE_SANDBOX_DISK" placeholder:"SIZE" help:"How much disk its workspace may take. By default, 10GiB."`
}

func (s SandboxSettings) limits() workspace.Limits {
	return workspace.Limits{
		MemoryBytes: int64(s.SandboxMemory),
		Processes:   int64(s.SandboxProcesses),
		DiskBytes:   int64(s.SandboxDisk),
	}
}

// ByteSize is a number of bytes that is written with a unit.
type ByteSize int

// UnmarshalText implements encoding.TextUnmarshaler.
func (b *ByteSize) UnmarshalText(text []byte) error {
	const minSize = 1 << 20 // This refuses a number that was meant as megabytes.
	bytes, err := humanize.ParseBytes(strings.TrimSpace(string(text)))
	if err != nil || bytes < minSize || bytes > math.MaxInt/2 {
		return fmt.Errorf("%q is no size of at least 1MiB. Write it with its unit, as 512MiB or 2GiB", text)
	}
	*b = ByteSize(bytes)
	return nil
}

// ProcessCount is a number of processes.
type ProcessCount int

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *ProcessCount) UnmarshalText(text []byte) error {
	count, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 32)
	if err != nil || count < 1 {
		return fmt.Errorf("%q is no number of processes. Write a whole number above zero, such as 4096", text)
	}
	*p = ProcessCount(count)
	return nil
}
