package embedded

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// postmaster is PostgreSQL's main process.
type postmaster struct {
	process *os.Process
	exited  chan struct{}
}

// stop asks for a fast shutdown, which ends the sessions and writes a checkpoint, and waits for it.
func (p *postmaster) stop() {
	_ = p.process.Signal(syscall.SIGINT) // It may have exited already.
	<-p.exited
}

// abort asks for an immediate shutdown, which writes nothing, and waits for it.
func (p *postmaster) abort() {
	_ = p.process.Signal(syscall.SIGQUIT) // It may have exited already.
	<-p.exited
}

func (s *Server) startPostmaster(home *os.File) (*postmaster, error) {
	log, err := os.OpenFile(s.folder.logPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd := s.account.command(context.Background(), filepath.Join(s.binDir, "postgres"), home,
		"-D", s.account.pathIn(home, clusterName),
		"-k", s.socketDir,
		"-p", "5432",
		"-c", "listen_addresses=",
		"-c", "log_checkpoints=off",
	)
	cmd.Stdout = log
	cmd.Stderr = log
	if s.folder.temporary {
		cmd.Args = append(cmd.Args, "-c", "max_connections=300") // Tests run many servers on one PostgreSQL.
		dieWithParent(cmd.SysProcAttr)
	}
	if s.throwaway {
		cmd.Args = append(cmd.Args, "-c", "wal_recycle=off") // Spare segments would be copied with the template.
	}

	started := make(chan error)
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		// For dieWithParent, the parent is the thread that starts the process, so that thread must outlive it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // The log says why it has exited.
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return &postmaster{process: cmd.Process, exited: exited}, nil
}

// awaitReady waits until PostgreSQL accepts a connection. It has no deadline of its own,
// because there is no telling how long recovery after a crash takes.
func (s *Server) awaitReady(ctx context.Context, process *postmaster) error {
	for ctx.Err() == nil {
		if conn, err := pgconn.Connect(ctx, s.URL()); err == nil {
			return conn.Close(ctx)
		}
		select {
		case <-process.exited:
			return fmt.Errorf("PostgreSQL stopped while starting. %s ends:\n%s", s.folder.logPath(), s.logTail())
		case <-time.After(pollInterval):
		}
	}
	return ctx.Err()
}

// logTail returns the end of PostgreSQL's log, or nothing if that can't be read.
func (s *Server) logTail() []byte {
	const tailBytes = 1000
	log, _ := os.ReadFile(s.folder.logPath())
	return log[max(0, len(log)-tailBytes):]
}
