package tool

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"millrace/app/adapter/outbound"
	"millrace/app/core/resource"
)

// farewell is how long a server gets to end its session.
const farewell = time.Second

// A program gets none of the server's keys.
var passedOn = []string{"PATH", "HOME", "USER", "LANG", "TZ", "TMPDIR", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"}

func (b *Box) transport(ctx context.Context, config resource.McpServer, w *wire) (_ mcp.Transport, err error) {
	if config.Command != "" && !b.MayStart {
		return nil, outbound.Refusal("it is a program, which would run unconfined on this machine. The operator allows that by adding host to MILLRACE_RUNNERS")
	} else if config.Command != "" {
		return start(config, w)
	}
	sender := httpSender{client: b.Client, wire: w}
	if config.Credential != "" {
		if sender.credential, err = b.Lookup.Credential(ctx, config.Credential); err != nil {
			return nil, err
		}
	}
	address, err := outbound.Resolve(config.URL, sender.credential)
	if err != nil {
		return nil, err
	}
	return &mcp.StreamableClientTransport{
		Endpoint: address.String(), HTTPClient: &http.Client{Transport: sender}, DisableStandaloneSSE: true, MaxEventSize: maxMessage,
	}, nil
}

// httpSender puts the SDK's requests under the same rules as an HTTP step's.
type httpSender struct {
	client     *outbound.Client
	credential *resource.Credential
	wire       *wire
}

func (s httpSender) RoundTrip(r *http.Request) (*http.Response, error) {
	ctx := r.Context()
	if r.Method == http.MethodDelete {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, farewell)
		defer cancel()
	}
	response, err := s.send(r.Clone(ctx))
	if r.Method != http.MethodDelete {
		s.wire.note(err)
	}
	if response != nil && response.StatusCode/100 != 3 {
		return response, nil // The SDK reads some refusals, to find a version of the protocol that both speak.
	}
	return nil, err
}

func (s httpSender) send(r *http.Request) (*http.Response, error) {
	if s.credential != nil {
		if err := outbound.Authorize(r, s.credential); err != nil {
			return nil, err
		}
	}
	response, err := s.client.Do(r)
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 == 2 {
		response.Body = s.wire.tap(response.Body)
		return response, nil
	}
	body, _ := outbound.ReadBody(response) // The status is what matters.
	response.Body = readCloser(body)
	return response, &outbound.StatusError{From: r.URL.Host + r.URL.Path, Response: response, Body: string(body)}
}

// start runs a server in a process group of its own, so that what it starts in turn ends with it.
// If Millrace is killed, the server's input closes, which the protocol takes as the signal to exit.
func start(config resource.McpServer, w *wire) (mcp.Transport, error) {
	cmd := exec.Command(config.Command, config.Args...)
	cmd.Env, cmd.Stderr, cmd.SysProcAttr, cmd.WaitDelay = []string{}, (*stderrOf)(w), &syscall.SysProcAttr{Setpgid: true}, farewell
	for _, name := range passedOn {
		if text, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+text)
		}
	}
	output, written := io.Pipe()
	cmd.Stdout = written
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, outbound.Refusal(fmt.Sprintf("its command can't be started: %v", err))
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // Its last words say more than its status.
		written.Close()
		close(exited)
	}()
	w.stop = func() {
		input.Close()
		output.Close()
		select {
		case <-exited:
		case <-time.After(farewell):
		}
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // It fails if all of them have gone.
		<-exited
	}
	return &mcp.IOTransport{Reader: w.tap(output), Writer: input, MaxLineLength: maxMessage}, nil
}
