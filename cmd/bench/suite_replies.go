package main

import (
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// replyingHook saves a workflow that responds after one other step, and returns its webhook.
func (s *server) replyingHook(name string, first object) (webhook, error) {
	first["id"] = "first"
	first["next"] = "reply"
	reply := object{"id": "reply", "type": "respond", "respond": object{"body": "{{ steps.first.output }}"}}
	err := s.applyWorkflow(name, object{
		"triggers": object{"webhook": object{"enabled": true, "waitSeconds": 120}},
		"inputs":   []object{{"name": "title"}},
		"steps":    []object{first, reply},
	})
	if err != nil {
		return webhook{}, err
	}
	hook := webhook{status: http.StatusOK}
	err = s.call(http.MethodPost, "/workflows/"+name+"/webhook-secret", nil, &hook)
	return hook, err
}

func echoStep() object {
	return object{"type": "transform", "transform": object{"value": object{"title": "{{ inputs.title }}"}}}
}

// replyTime is the median time from a signed delivery to its reply.
func replyTime(s *server, _ *peer) (result, error) {
	hook, err := s.replyingHook("echo", echoStep())
	if err != nil {
		return result{}, err
	}
	sent := 0
	figure, err := medianMilliseconds(1000, func() error {
		sent++
		return s.deliver(hook, fmt.Sprint(sent))
	})
	return result{figure: figure}, err
}

// replyRate is the signed deliveries that get their reply in a second.
func replyRate(s *server, _ *peer) (result, error) {
	hook, err := s.replyingHook("echoes", echoStep())
	if err != nil {
		return result{}, err
	}
	return s.deliveryRate(hook)
}

// heldMemory is the server's memory while it holds requests whose runs wait. It fails if they hold database connections.
func heldMemory(s *server, _ *peer) (result, error) {
	const held, holdSeconds, mostConnections = 5000, 30, 100
	if err := s.restart(); err != nil { // What an earlier benchmark has left in memory would count otherwise.
		return result{}, err
	}
	hook, err := s.replyingHook("held", delayStep(holdSeconds))
	if err != nil {
		return result{}, err
	}

	var senders sync.WaitGroup
	var answered atomic.Int64
	failures := make([]error, held)
	for i := range held {
		senders.Go(func() {
			failures[i] = s.deliver(hook, fmt.Sprint(i))
			answered.Add(1)
		})
		time.Sleep(time.Millisecond)
	}
	for waiting := 0; waiting < held && answered.Load() == 0; time.Sleep(time.Second) {
		if err := s.queryRow("SELECT count(*) FROM runs WHERE status = 'waiting'", &waiting); err != nil {
			return result{}, fmt.Errorf("count waiting runs: %w", err)
		}
	}
	megabytes, err := s.residentMegabytes()
	if err != nil {
		return result{}, err
	}
	var connections int
	if err := s.queryRow("SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'", &connections); err != nil {
		return result{}, fmt.Errorf("count connections: %w", err)
	}
	early := answered.Load()

	senders.Wait()
	if err := errors.Join(failures...); err != nil {
		return result{}, err
	}
	if early > 0 || connections > mostConnections {
		return result{}, fmt.Errorf("%d requests were answered early, and the rest had %d connections", early, connections)
	}
	return result{figure: megabytes, remark: fmt.Sprintf("with %d database connections in all", connections)}, nil
}
