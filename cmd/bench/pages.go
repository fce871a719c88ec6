package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"time"
)

const (
	email    = "bench@example.com"
	password = "a password for the benchmark"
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
	return median(times), nil
}

// slowestPage includes the filters that match nothing, since those have the most rows to pass over.
func slowestPage(s *server, p *peer) (slowest float64, remark string, err error) {
	_, err = s.chain(p)
	model, beginErr := s.begin("chain", nil)
	if err = errors.Join(err, beginErr, s.await(model), s.signIn(), s.apply("rare", nil, p.step("/ok")), s.run("rare")); err != nil {
		return 0, "", err
	}
	var oldest run
	var runs, visits int
	if err = errors.Join(store(s, model.ID), s.query("SELECT min(id::text), count(*), (SELECT count(*) FROM visits) FROM runs", &oldest.ID, &runs, &visits)); err != nil || runs < storedRuns {
		return 0, "", fmt.Errorf("%d runs were stored: %w", runs, err)
	}
	log.Printf("  %d runs, with %d visits", runs, visits)
	for _, path := range []string{
		"/", "/?period=month", "/workflows", "/workflows/chain", "/workflows/chain/runs", "/workflows/rare/runs", "/runs/" + oldest.ID,
		"/runs", "/runs?cursor=" + oldest.ID, "/runs?status=failed", "/runs?trigger=webhook", "/runs?since=24h&until=1h",
		"/runs?workflow=chain&status=failed", "/runs?workflow=rare&status=completed&trigger=manual", "/workflows/rare", "/runs?workflow=chain&status=completed&trigger=webhook&since=24h",
	} {
		took, pageErr := s.page(path)
		if err = errors.Join(err, pageErr); took > slowest {
			slowest, remark = took, "median of 21 of "+path
		}
	}
	return slowest, remark, err
}
