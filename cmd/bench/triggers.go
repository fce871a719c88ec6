package main

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

var oneStep = []object{{"id": "v", "type": "transform", "transform": object{"value": 1}}}

// webhookRate is taken while the server also works the runs that it accepts.
func webhookRate(s *server, _ *peer) (float64, string, error) {
	var hook struct{ Secret, URL string }
	err := s.call(http.MethodPost, "/apply?name=hook", object{"triggers": object{"webhook": object{"enabled": true}}, "inputs": []object{{"name": "title"}}, "steps": oneStep}, nil)
	if err == nil {
		err = s.call(http.MethodPost, "/workflows/hook/webhook-secret", nil, &hook)
	}
	if err != nil {
		return 0, "", err
	}
	var accepted atomic.Int64
	began := time.Now()
	err = together(func(sender int) (err error) {
		for i := 0; err == nil && time.Since(began) < 10*time.Second; i++ {
			if err = s.deliver(hook.URL, hook.Secret, fmt.Sprint(sender, "-", i)); err == nil {
				accepted.Add(1)
			}
		}
		return err
	})
	took := time.Since(began)
	if err == nil {
		err = s.awaitQuiet()
	}
	return float64(accepted.Load()) / took.Seconds(), fmt.Sprintf("%d in %.0f s; all had run %.1f s later", accepted.Load(), took.Seconds(), (time.Since(began) - took).Seconds()), err
}

func (s *server) deliver(url, secret, id string) error {
	body := fmt.Sprintf(`{"title": %q, "text": %q}`, id, strings.Repeat("x", 1000))
	request, err := http.NewRequest(http.MethodPost, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	request.Header = http.Header{"X-Hub-Signature-256": {fmt.Sprintf("sha256=%x", mac.Sum(nil))}, "X-Github-Delivery": {id}}
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusAccepted {
		return fmt.Errorf("a delivery got %s", text)
	}
	return err
}

type runList struct {
	Items []struct{ StartedAt time.Time }
	Next  string
}

func (s *server) awaitQuiet() error {
	for ; ; time.Sleep(100 * time.Millisecond) {
		var going runList
		if err := s.call(http.MethodGet, "/runs?limit=1&status=running", nil, &going); err != nil || len(going.Items) == 0 {
			return err
		}
	}
}

// schedule saves workflows that are due at the first whole minute after a lead time.
func (s *server) schedule(prefix string, count int, lead time.Duration, steps []object) (time.Time, error) {
	due := time.Now().UTC().Add(lead + time.Minute).Truncate(time.Minute)
	triggers := object{"schedule": object{"enabled": true, "cron": due.Format("4 15 2 1 *")}}
	var files []object
	for i := range count {
		files = append(files, object{"kind": "AgenticWorkflow", "metadata": object{"name": fmt.Sprint(prefix, i)}, "spec": object{"triggers": triggers, "steps": steps}})
		if len(files) == 1000 || i == count-1 {
			if err := s.call(http.MethodPost, "/apply", files, nil); err != nil {
				return due, err
			}
			files = nil
		}
	}
	if time.Now().After(due) {
		return due, fmt.Errorf("saving took more than %s", lead)
	}
	return due, nil
}

// tickLateness ends when the last run's first request arrives, which is well after the run has started.
func tickLateness(count int, lead, unit time.Duration) take {
	return func(s *server, p *peer) (float64, string, error) {
		step, before := p.step("/ok"), p.calls.Load()
		step["id"] = "call"
		due, err := s.schedule(fmt.Sprint("due-", count, "-"), count, lead, []object{step})
		if err != nil {
			return 0, "", err
		}
		for time.Sleep(time.Until(due)); p.calls.Load()-before < int64(count); time.Sleep(time.Millisecond) {
			if time.Since(due) > 2*time.Minute {
				return 0, "", fmt.Errorf("only %d of %d ran", p.calls.Load()-before, count)
			}
		}
		late := time.Since(due)
		if err = s.awaitQuiet(); err == nil && p.calls.Load()-before != int64(count) {
			err = fmt.Errorf("%d ticks made %d requests", count, p.calls.Load()-before)
		}
		return float64(late) / float64(unit), "until the last run's first request has arrived", err
	}
}
