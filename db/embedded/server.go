// Package embedded runs a private PostgreSQL in a folder. It listens on a Unix
// socket that only its owner can reach, is restarted if it dies, and starts
// again after Millrace was killed, whether or not it survived.
package embedded

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	superuser    = "millrace"
	socketPrefix = "millrace-pg-"
	pollInterval = 10 * time.Millisecond
)

// Options says where PostgreSQL's programs come from. The zero value suits production.
type Options struct {
	// Search lists the folders to look in; by default PATH and the usual places.
	Search []string
	// Cache keeps downloaded programs, and Mirror replaces their source.
	Cache, Mirror string
	// Progress hears about a download.
	Progress io.Writer
}

// Server is a running PostgreSQL.
type Server struct {
	folder  *Folder
	account account
	bin     string
	socket  string

	stop    context.CancelFunc
	stopped chan struct{}
}

// URL connects to the server's database as its superuser.
func (s *Server) URL() string { return urlAt(s.socket) }

func urlAt(socket string) string {
	return "postgres://" + superuser + "@/postgres?port=5432&sslmode=disable&host=" + url.QueryEscape(socket)
}

// Exists reports whether a data folder has a database.
func Exists(path string) bool { return (&Folder{path: path}).majorVersion() > 0 }

// RunningURL connects to the database that another process runs in a data folder; "" if none does.
func RunningURL(path string) string {
	if _, socket := readPidFile(filepath.Join((&Folder{path: path}).cluster(), "postmaster.pid")); isOurSocket(socket) {
		return urlAt(socket)
	}
	return ""
}

// Start creates the database if need be, and returns once it takes connections.
func (f *Folder) Start(ctx context.Context, options Options) (_ *Server, err error) {
	s := &Server{folder: f, stopped: make(chan struct{})}
	if s.account, err = accountFor(f.home()); err != nil {
		return nil, err
	}
	if s.bin, err = findPrograms(ctx, options, s.account, f); err != nil {
		return nil, err
	}
	// A socket's path is limited to about 100 bytes, which the data folder's or TMPDIR's may pass.
	if s.socket, err = os.MkdirTemp("/tmp", socketPrefix); err != nil {
		return nil, err
	}
	process, err := s.launch(ctx)
	if err != nil {
		removeSocket(s.socket)
		return nil, err
	}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	go s.supervise(ctx, process)
	return s, nil
}

// Stop shuts the server down cleanly.
func (s *Server) Stop() {
	s.stop()
	<-s.stopped
	removeSocket(s.socket)
}

func (s *Server) supervise(ctx context.Context, process *postmaster) {
	defer close(s.stopped)
	for {
		select {
		case <-ctx.Done():
			process.stop()
			return
		case <-process.exited:
		}
		slog.Error("PostgreSQL is not running; starting it again", "log", s.folder.logPath())
		if next, err := s.launch(ctx); err == nil {
			process = next
		} else if ctx.Err() == nil {
			slog.Error("start PostgreSQL", "error", err)
			pause(ctx, 2*time.Second)
		}
	}
}

func (s *Server) launch(ctx context.Context) (*postmaster, error) {
	home, err := s.takeHome(ctx)
	if err != nil {
		return nil, err
	}
	defer home.Close()
	if err := s.initialize(ctx, home); err != nil {
		return nil, err
	}
	if err := s.account.makeFolder(s.socket); err != nil {
		return nil, err
	}
	process, err := s.spawn(home)
	if err != nil {
		return nil, fmt.Errorf("start PostgreSQL: %w", err)
	}
	if err := s.awaitReady(ctx, process); err != nil {
		process.stop()
		return nil, err
	}
	return process, nil
}

// initialize builds the cluster under another name, so that a crash can't leave half of one.
func (s *Server) initialize(ctx context.Context, home *os.File) error {
	if s.folder.majorVersion() != 0 {
		return nil
	}
	const draft = "cluster.new"
	if err := os.RemoveAll(filepath.Join(home.Name(), draft)); err != nil {
		return err
	}
	args := []string{"-D", s.account.pathIn(home, draft), "-U", superuser, "-A", "trust", "-E", "UTF8", "--locale=C"}
	if s.folder.temporary {
		args = append(args, "--no-sync")
	}
	if out, err := s.account.command(ctx, filepath.Join(s.bin, "initdb"), home, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("create the database in %s: %w\n%s", home.Name(), err, out)
	}
	if err := os.Rename(filepath.Join(home.Name(), draft), s.folder.cluster()); err != nil {
		return err
	}
	return home.Sync()
}

type postmaster struct {
	*os.Process
	exited chan struct{}
}

// stop asks for a fast shutdown, which ends sessions and writes a checkpoint.
func (p *postmaster) stop() {
	_ = p.Signal(syscall.SIGINT) // It may have exited already.
	<-p.exited
}

func (s *Server) spawn(home *os.File) (*postmaster, error) {
	log, err := os.OpenFile(s.folder.logPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := s.account.command(context.Background(), filepath.Join(s.bin, "postgres"), home,
		"-D", s.account.pathIn(home, clusterName), "-k", s.socket, "-p", "5432", "-c", "listen_addresses=", "-c", "log_checkpoints=off")
	cmd.Stdout, cmd.Stderr = log, log
	if s.folder.temporary {
		cmd.Args = append(cmd.Args, "-c", "max_connections=300") // Tests run many servers on one.
		dieWithParent(cmd.SysProcAttr)
	}
	started, exited := make(chan error), make(chan struct{})
	go func() {
		defer close(exited)
		runtime.LockOSThread() // To dieWithParent, the parent is the thread.
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		if started <- err; err == nil {
			_ = cmd.Wait() // The log says why it exited.
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	return &postmaster{cmd.Process, exited}, nil
}

// awaitReady has no deadline of its own: recovery after a crash takes as long as it takes.
func (s *Server) awaitReady(ctx context.Context, process *postmaster) error {
	for ctx.Err() == nil {
		if conn, err := pgconn.Connect(ctx, s.URL()); err == nil {
			return conn.Close(ctx)
		}
		select {
		case <-process.exited:
			log, _ := os.ReadFile(s.folder.logPath())
			return fmt.Errorf("PostgreSQL stopped while starting. %s ends:\n%s", s.folder.logPath(), log[max(0, len(log)-1000):])
		case <-time.After(pollInterval):
		}
	}
	return ctx.Err()
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
