package main

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"syscall"
	"time"
)

type object = map[string]any

// server is a Millrace process with a fresh data folder.
type server struct {
	binary, folder, addr, token string
	process                     *exec.Cmd
	client                      *http.Client
	// printed is what the process wrote before it was ready.
	printed bytes.Buffer
	soaked  []soaked
}

func newServer(binary string) (*server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	listener.Close()
	// /tmp is often memory, where fsync costs nothing.
	folder, err := os.MkdirTemp("/var/tmp", "millrace-bench-")
	if err != nil {
		return nil, err
	}
	s := &server{
		binary: binary, folder: folder, addr: listener.Addr().String(), token: rand.Text(),
		client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 200}},
	}
	if err := s.start(); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *server) start() error {
	s.process = exec.Command(s.binary, "serve", "--addr", s.addr, "--data-dir", s.folder, "--allow-hosts", "127.0.0.1", "--allow-commands", "--runners", "sandbox,host")
	s.process.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME"), "MILLRACE_ADMIN_TOKEN=" + s.token}
	s.printed.Reset()
	s.process.Stdout, s.process.Stderr = &s.printed, os.Stderr
	if err := s.process.Start(); err != nil {
		return err
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if s.call(http.MethodGet, "/runs", nil, nil) == nil {
			return nil
		}
	}
	return errors.New("the server did not start")
}

func (s *server) signal(signal syscall.Signal) {
	if s.process.Process != nil && s.process.Process.Signal(signal) == nil {
		_ = s.process.Wait() // A signal makes it an error.
	}
}

func (s *server) close() {
	s.signal(syscall.SIGTERM)
	_ = os.RemoveAll(s.folder) // What is left is in the system's temporary folder.
}

func (s *server) call(method, path string, body, reply any) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	if body == nil {
		encoded = nil
	}
	request, err := http.NewRequest(method, "http://"+s.addr+"/api/v1"+path, bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	switch {
	case response.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("%s %s: %s", method, path, text)
	case err != nil || reply == nil:
		return err
	}
	return json.Unmarshal(text, reply)
}

// apply saves a workflow whose steps follow one another.
func (s *server) apply(name string, inputs []object, steps ...object) error {
	for i, step := range steps {
		if step["id"] = fmt.Sprint("s", i); i > 0 {
			steps[i-1]["next"] = step["id"]
		}
	}
	return s.call(http.MethodPost, "/apply?name="+name, object{"inputs": inputs, "start": "s0", "steps": steps}, nil)
}

type run struct{ ID, Status, Error string }

func (s *server) begin(workflow string, inputs object) (r run, err error) {
	err = s.call(http.MethodPost, "/workflows/"+workflow+"/runs", object{"inputs": inputs}, &r)
	return r, err
}

func (s *server) await(r run) error {
	if err := s.call(http.MethodGet, "/runs/"+r.ID+"?wait=10m", nil, &r); err != nil || r.Status == "completed" {
		return err
	}
	return fmt.Errorf("run %s is %s: %s", r.ID, r.Status, r.Error)
}

func (s *server) run(workflow string) error {
	r, err := s.begin(workflow, nil)
	if err != nil {
		return err
	}
	return s.await(r)
}
