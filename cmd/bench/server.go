package main

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// server is a Millrace process with a fresh data folder.
type server struct {
	binary string
	// flags are given to the command serve, beside those that every server gets.
	flags   []string
	dataDir string
	addr    string
	token   string
	process *exec.Cmd
	client  *http.Client
	// stdout is what the process has printed since it started. It holds the set-up link.
	stdout bytes.Buffer
	// soakSamples lets the benchmarks of the soak suite share one soak.
	soakSamples []soakSample
}

func newServer(binary string, flags ...string) (*server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("find a free port: %w", err)
	}
	listener.Close()
	// /tmp is often in memory, where fsync costs nothing.
	dataDir, err := os.MkdirTemp("/var/tmp", "millrace-bench-")
	if err != nil {
		return nil, fmt.Errorf("create the data folder: %w", err)
	}
	s := &server{
		binary:  binary,
		flags:   flags,
		dataDir: dataDir,
		addr:    listener.Addr().String(),
		token:   rand.Text(),
		client:  &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 200}},
	}
	if err := s.start(); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// start starts the process, and waits until its API answers.
func (s *server) start() error {
	s.process = exec.Command(s.binary, "serve",
		"--addr", s.addr,
		"--data-dir", s.dataDir,
		"--allow-hosts", "127.0.0.1",
		"--allow-commands",
		"--runners", "sandbox,host",
	)
	s.process.Args = append(s.process.Args, s.flags...)
	s.process.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME"), "MILLRACE_ADMIN_TOKEN=" + s.token}
	s.stdout.Reset()
	s.process.Stdout = &s.stdout
	s.process.Stderr = os.Stderr
	if err := s.process.Start(); err != nil {
		return fmt.Errorf("start the server: %w", err)
	}
	deadline := time.Now().Add(time.Minute)
	for time.Now().Before(deadline) {
		if s.call(http.MethodGet, "/runs", nil, nil) == nil {
			return nil
		}
		time.Sleep(20 * time.Millisecond)
	}
	return errors.New("the server did not start")
}

// stop sends the process a signal, and waits for it to end.
func (s *server) stop(signal syscall.Signal) {
	if s.process.Process == nil {
		return
	}
	if err := s.process.Process.Signal(signal); err != nil {
		return // It has already ended.
	}
	_ = s.process.Wait() // Ending by a signal counts as an error.
}

func (s *server) restart() error {
	s.stop(syscall.SIGTERM)
	return s.start()
}

func (s *server) close() {
	s.stop(syscall.SIGTERM)
	_ = os.RemoveAll(s.dataDir) // Anything left is in the system's temporary folder.
}

func (s *server) url(path string) string {
	return "http://" + s.addr + path
}
