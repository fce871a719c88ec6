package app

import (
	"fmt"
	"math"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
)

const (
	defaultMemory = 512 << 20
	// minMemory is low enough for any container, and refuses a number that was meant as megabytes.
	minMemory = 1 << 20
	// minHeadroom is the least that the rest of a server, and its garbage, get beside the budget.
	minHeadroom = 256 << 20
)

// MemorySize is the budget for large values, in bytes. Zero stands for the default.
type MemorySize int

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *MemorySize) UnmarshalText(text []byte) error {
	written := strings.TrimSpace(string(text))
	if written == "" {
		*m = 0
		return nil
	}
	bytes, err := humanize.ParseBytes(written)
	if err != nil || bytes < minMemory || bytes > math.MaxInt/2 {
		return fmt.Errorf("%q is no size of at least 1MiB. Write it with its unit, as 512MiB or 2GiB", text)
	}
	*m = MemorySize(bytes)
	return nil
}

// budget returns the size, or its default for a container with that limit.
func (m MemorySize) budget(container int) int {
	if m > 0 {
		return int(m)
	}
	return min(defaultMemory, container/2)
}

// SoftLimit returns the size within which Go's collector should try to keep the whole process.
func (m MemorySize) SoftLimit() int { return m.softLimit(containerLimit()) }

func (m MemorySize) softLimit(container int) int {
	budget := m.budget(container)
	return min(budget+max(budget/2, minHeadroom), container/10*9)
}

// containerLimit returns the memory limit of the process's cgroup, or the largest int if it has none.
func containerLimit() int {
	limit, err := memlimit.FromCgroup()
	if err != nil { // There is no limit, or there are no cgroups.
		return math.MaxInt
	}
	return int(min(limit, math.MaxInt))
}
