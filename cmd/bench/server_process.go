package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

func (s *server) pid() string {
	return strconv.Itoa(s.process.Process.Pid)
}

// residentMegabytes returns the memory of the server's own process, so without PostgreSQL's.
func (s *server) residentMegabytes() (float64, error) {
	out, err := exec.Command("ps", "-o", "rss=", "-p", s.pid()).Output()
	if err != nil {
		return 0, fmt.Errorf("run ps: %w", err)
	}
	kilobytes, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
	if err != nil {
		return 0, fmt.Errorf("read the output of ps: %w", err)
	}
	return kilobytes * 1024 / 1e6, nil
}

// peakMegabytes returns the most memory that the process has held since it started. It restarts the server,
// because the system reports that figure only when a process ends.
func (s *server) peakMegabytes() (float64, error) {
	s.stop(syscall.SIGTERM)
	usage := s.process.ProcessState.SysUsage().(*syscall.Rusage)
	peak := float64(usage.Maxrss)
	if runtime.GOOS != "darwin" {
		peak *= 1024 // macOS counts bytes, and the others count kilobytes.
	}
	if err := s.start(); err != nil {
		return 0, err
	}
	return peak / 1e6, nil
}

// cpuTime returns the time that a process and its descendants have used, including those that have ended.
// It works only on Linux.
func cpuTime(pid string) (time.Duration, error) {
	const clockTick = 10 * time.Millisecond
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	if err != nil {
		return 0, err
	}
	// The command's name, in parentheses, may hold spaces, so the fields are counted from its end.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')'):]))
	var used time.Duration
	for _, field := range fields[12:16] { // These are utime, stime, cutime and cstime.
		ticks, _ := strconv.Atoi(field) // The kernel always writes a number.
		used += time.Duration(ticks) * clockTick
	}
	children, _ := exec.Command("pgrep", "-P", pid).Output() // It fails if there are none.
	for child := range strings.FieldsSeq(string(children)) {
		usedByChild, _ := cpuTime(child) // A child that has just ended is counted in its parent's figures.
		used += usedByChild
	}
	return used, nil
}
