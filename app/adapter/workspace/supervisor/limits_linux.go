package supervisor

import (
	"bytes"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

const (
	processInterval = 200 * time.Millisecond
	// The pause between two measurements of the disk is diskPauseFactor times as long as one takes, within these bounds.
	minDiskInterval = 500 * time.Millisecond
	maxDiskInterval = 5 * time.Second
	diskPauseFactor = 20
)

// watchLimits returns a channel that receives a limit once the command has exceeded it.
func watchLimits(spec Spec) <-chan Limit {
	if spec.Limits == nil {
		return nil
	}
	// If the machine runs out of memory first, the kernel is to kill the command and not the server.
	// The command inherits this. Where it is refused, the limits still hold.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)

	exceeded := make(chan Limit, 2)
	go measureAs(spec.User, spec.Limits.watchProcesses, exceeded)
	go measureAs(spec.User, spec.Limits.watchDisk, exceeded)
	return exceeded
}

// exceededAtExit catches a command that has filled the workspace too quickly for watchDisk.
func exceededAtExit(spec Spec) Limit {
	if spec.Limits == nil {
		return ""
	}
	exceeded := make(chan Limit)
	go measureAs(spec.User, func() Limit {
		if diskUsage(spec.Limits.Folders) > spec.Limits.DiskBytes {
			return Disk
		}
		return ""
	}, exceeded)
	return <-exceeded
}

// measureAs reads files as the command's user, since root has given up the capability to read another's.
// It needs a goroutine of its own, whose thread ends with it.
func measureAs(user uint32, measure func() Limit, result chan<- Limit) {
	if user != 0 {
		runtime.LockOSThread()
		// These two calls change only this thread, and report no failure.
		_ = syscall.Setfsgid(int(user))
		_ = syscall.Setfsuid(int(user))
	}
	result <- measure()
}

// watchProcesses returns once the command has too many processes, or they hold too much memory.
func (l *Limits) watchProcesses() Limit {
	for {
		time.Sleep(processInterval)
		pids := otherProcesses()
		if int64(len(pids)) > l.Processes {
			return Processes // While they multiply, there is no time to read about each.
		}
		var threads, private, shared int64
		for _, pid := range pids {
			status := processFile(pid, "status")
			threads += numberAfter(status, "Threads:")
			private += numberAfter(status, "RssAnon:") + numberAfter(status, "VmSwap:")
			shared += numberAfter(status, "RssShmem:")
		}
		if threads > l.Processes {
			return Processes
		}
		// That sum is cheap, but counts a page again for each process that shares it, as after a fork.
		if memoryBytes(private, shared) > l.MemoryBytes && exactMemoryBytes(pids) > l.MemoryBytes {
			return Memory
		}
	}
}

// exactMemoryBytes returns the memory that processes hold, with each page divided among those that share it.
func exactMemoryBytes(pids []int) int64 {
	var private, shared int64
	for _, pid := range pids {
		rollup := processFile(pid, "smaps_rollup")
		if !bytes.Contains(rollup, []byte("Pss_Anon:")) { // The kernel is old, or the process hides its memory.
			private += numberAfter(processFile(pid, "status"), "RssAnon:")
			continue
		}
		private += numberAfter(rollup, "Pss_Anon:") + numberAfter(rollup, "SwapPss:")
		shared += numberAfter(rollup, "Pss_Shmem:")
	}
	return memoryBytes(private, shared)
}

// memoryBytes adds up what processes hold and the files in /dev/shm, which are often the shared memory that they hold.
func memoryBytes(privateKiB, sharedKiB int64) int64 {
	var shm syscall.Statfs_t
	_ = syscall.Statfs("/dev/shm", &shm) // A sandbox always has it.
	return privateKiB<<10 + max(sharedKiB<<10, int64(shm.Blocks-shm.Bfree)*shm.Bsize)
}

// numberAfter returns the number on the line that starts with a label, or 0 if there is none.
func numberAfter(text []byte, label string) int64 {
	_, rest, _ := bytes.Cut(text, []byte("\n"+label))
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	number, _ := strconv.ParseInt(string(bytes.Trim(line, " \tkB")), 10, 64)
	return number
}

// watchDisk returns once the folders hold too much and are growing. So a command can still clear up after another.
func (l *Limits) watchDisk() Limit {
	previous := int64(math.MaxInt64)
	pause := minDiskInterval
	for {
		time.Sleep(pause)
		began := time.Now()
		used := diskUsage(l.Folders)
		if used > l.DiskBytes && used > previous {
			return Disk
		}
		previous = used
		pause = min(max(diskPauseFactor*time.Since(began), minDiskInterval), maxDiskInterval)
	}
}

// diskUsage returns the space that folders take, as du does. It passes over what is deleted meanwhile or can't be read.
func diskUsage(folders []string) int64 {
	const blockBytes = 512
	var total int64
	linked := map[uint64]bool{}
	count := func(path string, _ fs.DirEntry, _ error) error {
		var stat syscall.Stat_t
		if syscall.Lstat(path, &stat) == nil && !linked[stat.Ino] {
			total += stat.Blocks * blockBytes
			if stat.Nlink > 1 {
				linked[stat.Ino] = true
			}
		}
		return nil
	}
	for _, folder := range folders {
		_ = filepath.WalkDir(folder, count) // count returns no error.
	}
	return total
}
