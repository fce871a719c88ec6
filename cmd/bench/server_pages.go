package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
)

const (
	adminEmail    = "bench@example.com"
	adminPassword = "a password for the benchmark"
)

var setupToken = regexp.MustCompile(`token=(\w+)`)

// setUpAdmin creates the admin's account, which also signs the server's client in. A second call does nothing.
func (s *server) setUpAdmin() error {
	if s.client.Jar != nil {
		return nil
	}
	match := setupToken.FindStringSubmatch(s.stdout.String())
	if match == nil {
		return errors.New("the server printed no set-up link")
	}
	s.client.Jar, _ = cookiejar.New(nil) // It never fails.
	form := url.Values{"token": {match[1]}, "email": {adminEmail}, "password": {adminPassword}}
	response, err := s.client.PostForm(s.url("/setup"), form)
	if err != nil {
		return fmt.Errorf("create the admin: %w", err)
	}
	return response.Body.Close()
}

// loadPage reads a whole page. It fails if the server answers with an error or with the sign-in page.
func (s *server) loadPage(path string) error {
	response, err := s.client.Get(s.url(path))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	if response.StatusCode != http.StatusOK || response.Request.URL.Path == "/sign-in" {
		return fmt.Errorf("%s: %s at %s", path, response.Status, response.Request.URL)
	}
	return nil
}
