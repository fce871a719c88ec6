package main

import (
	"fmt"
	"net/http"
	"time"
)

// shape makes the steps of a workflow that does some number of transforms.
type shape func(size int) []object

func transform(id any, fields object) object {
	fields["id"], fields["type"], fields["transform"] = fmt.Sprint("s", id), "transform", object{"value": object{"run": "{{ run.id }}"}}
	return fields
}

func items(size int) []object {
	step := transform(0, object{"foreach": fmt.Sprintf("{{ range(%d) }}", size)})
	step["transform"] = object{"value": object{"double": "{{ item * 2 }}"}}
	return []object{step}
}

func rounds(size int) []object {
	return []object{transform(0, object{"loop": object{"maxRounds": size, "until": fmt.Sprint("round == ", size)}})}
}

func stepsInLine(size int) []object {
	steps := []object{transform(0, object{})}
	for i := 1; i < size; i++ {
		steps = append(steps, transform(i, object{"needs": []any{steps[i-1]["id"]}}))
	}
	return steps
}

func stepsSideBySide(size int) []object {
	steps := []object{transform(0, object{})}
	for i := 1; i < size; i++ {
		steps = append(steps, transform(i, object{"next": "s0"}))
	}
	return steps
}

// timed saves a workflow, and gives a timing of it: the mean of some runs, in seconds.
func timed(s *server, steps []object, runs int) func() (float64, error) {
	name := fmt.Sprint("sized-", runs)
	err := s.call(http.MethodPost, "/apply?name="+name, object{"settings": object{"maxSteps": len(steps)}, "steps": steps}, nil)
	return func() (float64, error) {
		began := time.Now()
		for i := 0; i < runs && err == nil; i++ {
			err = s.run(name)
		}
		return time.Since(began).Seconds() / float64(runs), err
	}
}

func longForeach(s *server, _ *peer) (float64, string, error) {
	took, err := medians(3, timed(s, items(10_000), 1))
	return took[0], "median of 3", err
}

// growth compares the time of a workflow with that of one a tenth of its size.
func growth(of shape, size int) take {
	return func(s *server, _ *peer) (float64, string, error) {
		took, err := medians(3, timed(s, of(size/10), 5), timed(s, of(size), 1))
		return took[1] / took[0], fmt.Sprintf("%d in %.2f s, %d in %.2f s", size/10, took[0], size, took[1]), err
	}
}
