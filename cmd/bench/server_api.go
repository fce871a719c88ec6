package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// object is a JSON object.
type object = map[string]any

// run holds the fields of a run that the benchmarks read.
type run struct {
	ID     string
	Status string
	Error  string
}

// call sends body to the API as JSON, and decodes the answer into reply. Either may be nil.
func (s *server) call(method, path string, body, reply any) error {
	var encoded []byte
	if body != nil {
		var err error
		encoded, err = json.Marshal(body)
		if err != nil {
			return fmt.Errorf("encode the request: %w", err)
		}
	}
	return s.send(method, path, encoded, reply)
}

// send is call for a body of raw bytes.
func (s *server) send(method, path string, body []byte, reply any) error {
	request, err := http.NewRequest(method, s.url("/api/v1"+path), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return fmt.Errorf("read the answer to %s %s: %w", method, path, err)
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %s", method, path, text)
	}
	if reply == nil {
		return nil
	}
	return json.Unmarshal(text, reply)
}

// resource returns the file that declares a resource.
func resource(kind, name string, spec object) object {
	return object{"kind": kind, "metadata": object{"name": name}, "spec": spec}
}

func (s *server) applyResource(kind, name string, spec object) error {
	return s.call(http.MethodPost, "/apply", resource(kind, name, spec), nil)
}

func (s *server) applyWorkflow(name string, spec object) error {
	return s.call(http.MethodPost, "/apply?name="+name, spec, nil)
}

// applySequence saves a workflow whose steps follow one another. It gives them the ids s0, s1 and so on.
func (s *server) applySequence(name string, inputs []object, steps ...object) error {
	for i, step := range steps {
		step["id"] = stepID(i)
		if i > 0 {
			steps[i-1]["next"] = stepID(i)
		}
	}
	return s.applyWorkflow(name, object{"inputs": inputs, "start": stepID(0), "steps": steps})
}

func stepID(index int) string {
	return fmt.Sprint("s", index)
}

// delayStep returns a step that waits. Its seconds are a number or a template.
func delayStep(seconds any) object {
	return object{"type": "delay", "delay": object{"seconds": seconds}}
}

func (s *server) startRun(workflow string, inputs object) (run, error) {
	var r run
	err := s.call(http.MethodPost, "/workflows/"+workflow+"/runs", object{"inputs": inputs}, &r)
	return r, err
}

// startRuns starts count runs of a workflow, one after another, and doesn't wait for them.
func (s *server) startRuns(workflow string, count int) ([]run, error) {
	runs := make([]run, count)
	for i := range runs {
		r, err := s.startRun(workflow, nil)
		if err != nil {
			return nil, err
		}
		runs[i] = r
	}
	return runs, nil
}

// await waits for each run to end. It fails if one doesn't complete.
func (s *server) await(runs ...run) error { return s.awaitWith("", runs) }

// awaitWith is await with more parameters in its query.
func (s *server) awaitWith(query string, runs []run) error {
	for _, r := range runs {
		if err := s.call(http.MethodGet, "/runs/"+r.ID+"?wait=10m"+query, nil, &r); err != nil {
			return err
		}
		if r.Status != "completed" {
			return fmt.Errorf("run %s is %s: %s", r.ID, r.Status, r.Error)
		}
	}
	return nil
}

// run starts a run of a workflow, and waits for it to complete.
func (s *server) run(workflow string) error {
	r, err := s.startRun(workflow, nil)
	if err != nil {
		return err
	}
	return s.await(r)
}
