package main

import (
	"bytes"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// resident is in MB, without PostgreSQL.
func (s *server) resident() (float64, error) {
	out, err := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(s.process.Process.Pid)).Output()
	if err != nil {
		return 0, err
	}
	kilobytes, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
	return kilobytes * 1024 / 1e6, err
}

func idleMemory(s *server, _ *peer) (float64, string, error) {
	time.Sleep(5 * time.Second)
	megabytes, err := s.resident()
	return megabytes, "resident, without PostgreSQL", err
}

// peakMemory restarts the server, since the system gives the figure when a process ends.
func peakMemory(s *server, _ *peer) (float64, string, error) {
	s.signal(syscall.SIGTERM)
	usage, _ := s.process.ProcessState.SysUsage().(*syscall.Rusage)
	bytes := float64(usage.Maxrss)
	if runtime.GOOS != "darwin" {
		bytes *= 1024
	}
	return bytes / 1e6, "resident, over all of the above", s.start()
}

// cpuTime is what the server and the processes below it have used, those that have ended included.
func (s *server) cpuTime() (time.Duration, error) {
	return cpuTime(strconv.Itoa(s.process.Process.Pid))
}

// cpuTime reads Linux's counters, which are in hundredths of a second.
func cpuTime(pid string) (used time.Duration, err error) {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	if err != nil {
		return 0, err
	}
	for _, field := range strings.Fields(string(stat[bytes.LastIndexByte(stat, ')'):]))[12:16] {
		ticks, _ := strconv.Atoi(field) // The kernel wrote it.
		used += time.Duration(ticks) * 10 * time.Millisecond
	}
	children, _ := exec.Command("pgrep", "-P", pid).Output() // It fails if there are none.
	for child := range strings.FieldsSeq(string(children)) {
		below, _ := cpuTime(child) // One that has just ended counts for its parent.
		used += below
	}
	return used, nil
}
