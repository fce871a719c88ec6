package embedded

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

const (
	templatePrefix = "template-"
	// keptTemplates lets a few versions of Millrace or PostgreSQL be used in turn.
	keptTemplates = 4
)

// Template says how to prepare a throwaway database. The prepared cluster is kept in the cache, as one
// file that is only ever replaced whole, so that later starts need neither initdb nor Prepare.
type Template struct {
	// ID must change whenever Prepare would do something else.
	ID string
	// Prepare is not called if the cache can't be written, so the caller must still check what it finds.
	Prepare func(ctx context.Context, url string) error
}

// launchFromTemplate starts PostgreSQL on a copy of the cached cluster. If that is missing or damaged, it makes it anew.
func (s *Server) launchFromTemplate(ctx context.Context, options Options) (*postmaster, error) {
	path, err := s.templatePath(options)
	if err != nil {
		slog.Debug("find the cache", "error", err)
		return s.launch(ctx)
	}
	process, err := s.launchCopy(ctx, path)
	if err == nil || ctx.Err() != nil {
		return process, err
	}
	slog.Debug("start from the cached database", "error", err)
	if err := os.RemoveAll(s.folder.clusterPath()); err != nil {
		return nil, err
	}

	draft, err := os.CreateTemp(filepath.Dir(path), templatePrefix+"*.new")
	if err != nil {
		slog.Debug("write to the cache", "error", err)
		return s.launch(ctx)
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	if err := s.prepareCluster(ctx, options.Template); err != nil {
		return nil, err
	}
	if err := s.saveTemplate(draft, path); err != nil {
		slog.Debug("cache the database", "error", err)
	}
	return s.launch(ctx)
}

// templatePath returns the cache's file for this template and this build of PostgreSQL.
func (s *Server) templatePath(options Options) (string, error) {
	cache, err := cacheFolder(options.Cache)
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return "", err
	}
	program, err := os.Stat(filepath.Join(s.binDir, "postgres"))
	if err != nil {
		return "", err
	}
	key := sha256.Sum256(fmt.Appendln(nil, options.Template.ID, s.binDir, program.Size(), program.ModTime().UnixNano()))
	return filepath.Join(cache, fmt.Sprintf("%s%x.tar.gz", templatePrefix, key[:12])), nil
}

func (s *Server) launchCopy(ctx context.Context, templatePath string) (*postmaster, error) {
	if err := s.account.makeFolder(s.folder.homePath()); err != nil {
		return nil, err
	}
	if err := unpack(templatePath, s.folder.clusterPath(), s.account); err != nil {
		return nil, err
	}
	return s.launch(ctx)
}

// prepareCluster creates and prepares the cluster, and leaves it shut down.
func (s *Server) prepareCluster(ctx context.Context, template *Template) error {
	process, err := s.launch(ctx)
	if err != nil {
		return err
	}
	defer process.stop()
	if err := template.Prepare(ctx, s.URL()); err != nil {
		return err
	}

	// PostgreSQL's own templates are two thirds of the files, and no other database will be made from them.
	conn, err := pgconn.Connect(ctx, s.URL())
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	for _, name := range []string{"template0", "template1"} {
		for _, sql := range []string{"ALTER DATABASE " + name + " IS_TEMPLATE false", "DROP DATABASE " + name} {
			if err := conn.Exec(ctx, sql).Close(); err != nil {
				return fmt.Errorf("drop %s: %w", name, err)
			}
		}
	}
	return nil
}

// saveTemplate writes the cluster to draft, and moves that to path. It needs no fsync, since unpack checks what it reads.
func (s *Server) saveTemplate(draft *os.File, path string) error {
	if err := pack(s.folder.clusterPath(), draft); err != nil {
		return err
	}
	if err := os.Rename(draft.Name(), path); err != nil {
		return err
	}
	removeOldTemplates(filepath.Dir(path))
	return nil
}

// removeOldTemplates keeps the newest files. A process that is reading another can finish, and one that is writing does without.
func removeOldTemplates(cache string) {
	entries, _ := os.ReadDir(cache) // What isn't removed now is removed another time.
	var files []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && strings.HasPrefix(entry.Name(), templatePrefix) {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files[min(len(files), keptTemplates):] {
		_ = os.Remove(filepath.Join(cache, file.Name()))
	}
}
