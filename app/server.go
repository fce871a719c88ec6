package app

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"syscall"
	"time"

	"millrace/app/core/problem"
	"millrace/db/embedded"
)

// Server is an App that serves the pages and the API.
type Server struct {
	App
	URL string
	// SetupURL creates the first admin. It is empty once there is one.
	SetupURL string
	// Failed receives the error if serving stops by itself.
	Failed chan error
	// Routes lists all that is served, each as a method and a pattern.
	Routes []string

	// detached counts the work that has outlasted its request.
	detached sync.WaitGroup

	proxies proxies
}

// Serve returns once the server answers. What can be refused without changing
// anything, such as a folder or an address in use, is tried first.
func Serve(ctx context.Context, settings Settings, progress io.Writer) (*Server, error) {
	s := &Server{Failed: make(chan error, 1)}
	if err := s.start(ctx, settings, progress); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// checkSettings reports all the mistakes in the settings at once. It fills in defaults, and returns the clients.
func (s *Server) checkSettings(settings *Settings) (clients, error) {
	var mistakes []error
	note := func(err error) {
		if err != nil {
			mistakes = append(mistakes, err)
		}
	}
	clients, err := settings.clients()
	note(err)
	clients.sso, err = settings.sso()
	note(err)
	_, err = PublicURL(settings.URL, settings.Addr)
	note(err)
	settings.DataDir, err = settings.dataDir()
	note(err)
	s.proxies, err = parseProxies(settings.TrustedProxies)
	note(err)
	settings.AdminToken, err = settings.adminToken()
	note(err)
	note(settings.checkDatabaseURL())
	if settings.URL != "" { // Without one, PublicURL has checked the address.
		_, _, err = splitAddr(settings.Addr)
		note(err)
	}
	if len(mistakes) > 0 {
		return clients, invalidSetting(errors.Join(mistakes...))
	}
	return clients, nil
}

func (s *Server) start(ctx context.Context, settings Settings, progress io.Writer) error {
	clients, err := s.checkSettings(&settings)
	if err != nil {
		return err
	}
	var folder *embedded.Folder
	if settings.DatabaseURL == "" {
		folder, err = embedded.Claim(settings.DataDir)
		if err != nil {
			return err
		}
		s.onClose(folder.Release)
	}
	listener, err := s.listen(ctx, settings)
	if err != nil {
		return err
	}
	settings.URL = s.URL
	if folder != nil {
		settings.DatabaseURL, err = s.startPostgres(ctx, folder, embedded.Options{Progress: progress})
		if err != nil {
			return err
		}
	}

	if err := s.open(ctx, settings, clients, LocalOptions{}); err != nil {
		return err
	}
	s.Catalog.OnChange = s.Triggers.Follow
	token, err := s.Accounts.NewSetupToken(ctx)
	if err != nil {
		return fmt.Errorf("make the setup link: %w", err)
	}
	if token != "" {
		s.SetupURL = s.URL + "/setup?token=" + token
	}
	s.serve(listener, s.handler(settings))
	return nil
}

func (s *Server) listen(ctx context.Context, settings Settings) (net.Listener, error) {
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", settings.Addr)
	if _, noSuchHost := errors.AsType[*net.DNSError](err); noSuchHost || errors.Is(err, syscall.EADDRNOTAVAIL) {
		return nil, problem.New(problem.Invalid, "%v. Set MILLRACE_ADDR to an address of this machine, such as 127.0.0.1:8080", err)
	}
	if err != nil {
		return nil, fmt.Errorf("%w. Set MILLRACE_ADDR to a free host and port, such as 127.0.0.1:8081", err)
	}
	s.onClose(func() { listener.Close() })
	s.URL, err = PublicURL(settings.URL, listener.Addr().String())
	return listener, err
}

func (s *Server) serve(listener net.Listener, handler http.Handler) {
	// Requests that only wait, streams and long polls, end when the queue begins to drain.
	server := &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelError),
	}
	go func() { s.Failed <- server.Serve(listener) }()
	s.onClose(func() {
		s.queue.Drain()
		ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			server.Close()
		}
		s.awaitBackground(ctx)
	})
}
