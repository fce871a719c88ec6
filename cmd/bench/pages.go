package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
	"time"
)

const (
	storedRuns = 100_000
	email      = "bench@example.com"
	password   = "a password for the benchmark"
)

var setupToken = regexp.MustCompile(`token=(\w+)`)

// signIn gives the server's client a session, the first time by creating the admin.
func (s *server) signIn() error {
	if s.client.Jar != nil {
		return nil
	}
	token := setupToken.FindStringSubmatch(s.printed.String())
	if token == nil {
		return errors.New("the server printed no set-up link")
	}
	s.client.Jar, _ = cookiejar.New(nil) // It fails on no options.
	response, err := s.client.PostForm("http://"+s.addr+"/setup", url.Values{"token": {token[1]}, "email": {email}, "password": {password}})
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// page is the median time that a page takes, in milliseconds.
func (s *server) page(path string) (float64, error) {
	times := make([]float64, 21)
	for i := range times {
		began := time.Now()
		response, err := s.client.Get("http://" + s.addr + path)
		if err != nil {
			return 0, err
		}
		_, err = io.Copy(io.Discard, response.Body)
		if response.Body.Close(); err != nil || response.StatusCode != http.StatusOK || response.Request.URL.Path == "/sign-in" {
			return 0, fmt.Errorf("%s: %s at %s: %w", path, response.Status, response.Request.URL, err)
		}
		times[i] = time.Since(began).Seconds() * 1000
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}

// slowestPage includes the filters that match nothing, since those have the most rows to pass over.
func slowestPage(s *server, p *peer) (slowest float64, remark string, err error) {
	err = errors.Join(s.signIn(), applyChain(s, p), s.apply("many", nil, object{"type": "transform", "transform": object{"value": 1}}))
	if err != nil {
		return 0, "", err
	}
	oldest, err := s.begin("chain", nil)
	err = errors.Join(err, together(func(int) (err error) {
		for i := 0; i < storedRuns/inFlight && err == nil; i++ {
			err = s.run("many")
		}
		return err
	}))
	for _, path := range []string{
		"/", "/?period=month", "/workflows", "/workflows/many", "/workflows/many/runs", "/workflows/chain/runs", "/runs/" + oldest.ID,
		"/runs", "/runs?cursor=" + oldest.ID, "/runs?status=failed", "/runs?trigger=webhook", "/runs?since=24h&until=1h",
		"/runs?workflow=many&status=failed", "/runs?workflow=many&status=completed&trigger=webhook&since=24h",
	} {
		took, pageErr := s.page(path)
		if err = errors.Join(err, pageErr); took > slowest {
			slowest, remark = took, "median of 21 of "+path
		}
	}
	return slowest, remark, err
}
