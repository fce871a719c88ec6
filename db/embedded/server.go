// Package embedded runs a private PostgreSQL in a data folder. It listens on a Unix socket that only its owner
// can reach, and is restarted if it dies. After Millrace was killed it starts again, whether or not it survived.
//
// Its errors are shown to the operator. Those of the file system name the operation and the path, and are not wrapped.
package embedded

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"time"
)

const (
	superuser = "millrace"
	// socketParent holds the sockets' folders. A socket's path is limited to about 100 bytes,
	// which one in the data folder or in TMPDIR might exceed.
	socketParent = "/tmp"
	socketPrefix = "millrace-pg-"
	pollInterval = 10 * time.Millisecond
	restartDelay = 2 * time.Second
)

// Options says where PostgreSQL's programs and its first data come from. The zero value suits production.
type Options struct {
	// Search lists the folders to look in. If it is nil, they are PATH and the usual places.
	Search []string
	// Cache is the folder for downloaded programs and for templates.
	Cache string
	// Mirror replaces the address from which they are downloaded.
	Mirror string
	// Progress, if set, gets a few lines about the progress of a download.
	Progress io.Writer
	// Template, if set, makes a throwaway database in a new temporary folder. Stop then doesn't save its data.
	Template *Template
}

// Server is a running PostgreSQL.
type Server struct {
	folder    *Folder
	account   account
	binDir    string
	socketDir string
	throwaway bool

	stop    context.CancelFunc
	stopped chan struct{}
}

// URL returns the address of the server's database, for its superuser.
func (s *Server) URL() string { return connectionURL(s.socketDir) }

func connectionURL(socketDir string) string {
	return "postgres://" + superuser + "@/postgres?port=5432&sslmode=disable&host=" + url.QueryEscape(socketDir)
}

// Start creates the database if need be, and returns once it accepts connections. It runs until Stop, even if ctx ends.
func (f *Folder) Start(ctx context.Context, options Options) (*Server, error) {
	runAs, err := accountFor(f.homePath())
	if err != nil {
		return nil, err
	}
	binDir, err := findPrograms(ctx, options, runAs, f)
	if err != nil {
		return nil, err
	}
	socketDir, err := os.MkdirTemp(socketParent, socketPrefix)
	if err != nil {
		return nil, err
	}

	s := &Server{folder: f, account: runAs, binDir: binDir, socketDir: socketDir, stopped: make(chan struct{})}
	s.throwaway = options.Template != nil
	var process *postmaster
	if s.throwaway {
		process, err = s.launchFromTemplate(ctx, options)
	} else {
		process, err = s.launch(ctx)
	}
	if err != nil {
		removeTemporary(socketDir)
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
	removeTemporary(s.socketDir)
}

// supervise starts PostgreSQL again whenever it exits. When ctx ends, it stops it.
func (s *Server) supervise(ctx context.Context, process *postmaster) {
	defer close(s.stopped)
	for {
		select {
		case <-ctx.Done():
			if s.throwaway {
				process.abort()
			} else {
				process.stop()
			}
			return
		case <-process.exited:
		}
		slog.Error("PostgreSQL is not running; starting it again", "log", s.folder.logPath())
		restarted, err := s.launch(ctx)
		if err == nil {
			process = restarted
		} else if ctx.Err() == nil {
			slog.Error("start PostgreSQL", "error", err)
			sleep(ctx, restartDelay)
		}
	}
}

// launch starts PostgreSQL, and returns once it accepts connections.
func (s *Server) launch(ctx context.Context) (*postmaster, error) {
	home, err := s.lockHome(ctx)
	if err != nil {
		return nil, err
	}
	defer home.Close()
	if s.folder.majorVersion() == 0 {
		if err := s.createCluster(ctx, home); err != nil {
			return nil, err
		}
	}
	if err := s.account.makeFolder(s.socketDir); err != nil {
		return nil, err
	}
	process, err := s.startPostmaster(home)
	if err != nil {
		return nil, fmt.Errorf("start PostgreSQL: %w", err)
	}
	if err := s.awaitReady(ctx, process); err != nil {
		process.stop()
		return nil, err
	}
	return process, nil
}

// createCluster runs initdb under another name and then renames the cluster, so that a crash can't leave half of one.
func (s *Server) createCluster(ctx context.Context, home *os.File) error {
	const tempName = clusterName + ".new"
	tempPath := filepath.Join(home.Name(), tempName)
	if err := os.RemoveAll(tempPath); err != nil {
		return err
	}
	args := []string{"-D", s.account.pathIn(home, tempName), "-U", superuser, "-A", "trust", "-E", "UTF8", "--locale=C"}
	if s.folder.temporary {
		args = append(args, "--no-sync")
	}
	if s.throwaway {
		args = append(args, "--wal-segsize=1") // A segment is copied whole, and has 16 MiB by default.
	}
	output, err := s.account.command(ctx, filepath.Join(s.binDir, "initdb"), home, args...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("create the database in %s: %w\n%s", home.Name(), err, output)
	}
	if err := os.Rename(tempPath, s.folder.clusterPath()); err != nil {
		return err
	}
	return home.Sync()
}

// sleep waits for a time, or until ctx ends.
func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
