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

type webhook struct {
	URL    string
	Secret string
	// status is what a delivery must be answered with.
	status int
}

// webhookRate is the signed deliveries that the server accepts in a second, while it also works their runs.
func webhookRate(s *server, _ *peer) (result, error) {
	err := s.applyWorkflow("hook", object{
		"triggers": object{"webhook": object{"enabled": true}},
		"inputs":   []object{{"name": "title"}},
		"steps":    []object{{"id": "v", "type": "transform", "transform": object{"value": 1}}},
	})
	if err != nil {
		return result{}, err
	}
	hook := webhook{status: http.StatusAccepted}
	if err := s.call(http.MethodPost, "/workflows/hook/webhook-secret", nil, &hook); err != nil {
		return result{}, err
	}
	return s.deliveryRate(hook)
}

// deliveryRate has many senders call a webhook for ten seconds.
func (s *server) deliveryRate(hook webhook) (result, error) {
	var accepted atomic.Int64
	began := time.Now()
	err := concurrently(func(sender int) error {
		for i := 0; time.Since(began) < 10*time.Second; i++ {
			if err := s.deliver(hook, fmt.Sprint(sender, "-", i)); err != nil {
				return err
			}
			accepted.Add(1)
		}
		return nil
	})
	if err != nil {
		return result{}, err
	}
	sending := time.Since(began)
	if err := s.awaitNoRunning(); err != nil {
		return result{}, err
	}
	catchingUp := time.Since(began) - sending
	return result{
		figure: float64(accepted.Load()) / sending.Seconds(),
		remark: fmt.Sprintf("%d in %.0f s; all had run %.1f s later", accepted.Load(), sending.Seconds(), catchingUp.Seconds()),
	}, nil
}

// deliver sends a webhook a body of 1 kB, signed as GitHub does it.
func (s *server) deliver(hook webhook, deliveryID string) error {
	body := fmt.Sprintf(`{"title": %q, "text": %q}`, deliveryID, strings.Repeat("x", 1000))
	request, err := http.NewRequest(http.MethodPost, hook.URL, strings.NewReader(body))
	if err != nil {
		return err
	}
	mac := hmac.New(sha256.New, []byte(hook.Secret))
	mac.Write([]byte(body))
	request.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	request.Header.Set("X-Github-Delivery", deliveryID)
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return fmt.Errorf("read the answer to a delivery: %w", err)
	}
	if response.StatusCode != hook.status {
		return fmt.Errorf("a delivery got %s", text)
	}
	return nil
}

// awaitNoRunning waits until no run has the status running.
func (s *server) awaitNoRunning() error {
	for {
		var running struct{ Items []run }
		if err := s.call(http.MethodGet, "/runs?limit=1&status=running", nil, &running); err != nil {
			return err
		}
		if len(running.Items) == 0 {
			return nil
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// applySchedules saves count workflows that each call the peer once. It returns when they are due,
// which is the first whole minute that leaves timeToSave.
func (s *server) applySchedules(p *peer, count int, timeToSave time.Duration) (time.Time, error) {
	const (
		batchSize = 1000
		// cronLayout is a time layout that writes the minute, hour, day and month as a cron expression.
		cronLayout = "4 15 2 1 *"
	)
	due := time.Now().UTC().Add(timeToSave + time.Minute).Truncate(time.Minute)
	step := p.step("/ok")
	step["id"] = "call"
	spec := object{
		"triggers": object{"schedule": object{"enabled": true, "cron": due.Format(cronLayout)}},
		"steps":    []object{step},
	}
	var batch []object
	for i := range count {
		batch = append(batch, resource("AgenticWorkflow", fmt.Sprintf("due-%d-%d", count, i), spec))
		if len(batch) == batchSize || i == count-1 {
			if err := s.call(http.MethodPost, "/apply", batch, nil); err != nil {
				return time.Time{}, err
			}
			batch = nil
		}
	}
	if time.Now().After(due) {
		return time.Time{}, fmt.Errorf("saving took more than %s", timeToSave)
	}
	return due, nil
}

// tickLateness times count schedules from when they are due until the last run's request arrives,
// which is well after that run has started. The figure is a number of units.
func tickLateness(count int, timeToSave, unit time.Duration) measureFunc {
	return func(s *server, p *peer) (result, error) {
		callsBefore := p.calls.Load()
		requests := func() int { return int(p.calls.Load() - callsBefore) }
		due, err := s.applySchedules(p, count, timeToSave)
		if err != nil {
			return result{}, err
		}

		time.Sleep(time.Until(due))
		for requests() < count {
			if time.Since(due) > 2*time.Minute {
				return result{}, fmt.Errorf("only %d of %d ran", requests(), count)
			}
			time.Sleep(time.Millisecond)
		}
		late := time.Since(due)

		if err := s.awaitNoRunning(); err != nil {
			return result{}, err
		}
		if requests() != count {
			return result{}, fmt.Errorf("%d ticks made %d requests", count, requests())
		}
		return result{figure: float64(late) / float64(unit), remark: "until the last run's first request has arrived"}, nil
	}
}
