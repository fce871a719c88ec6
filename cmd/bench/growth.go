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

// seconds is the median of three runs.
func seconds(s *server, steps []object) (float64, error) {
	err := s.call(http.MethodPost, "/apply?name=sized", object{"settings": object{"maxSteps": len(steps)}, "steps": steps}, nil)
	times := make([]float64, 3)
	for i := 0; i < len(times) && err == nil; i++ {
		began := time.Now()
		err = s.run("sized")
		times[i] = time.Since(began).Seconds()
	}
	return median(times), err
}

func longForeach(s *server, _ *peer) (float64, string, error) {
	took, err := seconds(s, items(10_000))
	return took, "median of 3", err
}

// growth compares the time of a workflow with that of one a tenth of its size.
func growth(of shape, size int) take {
	return func(s *server, _ *peer) (float64, string, error) {
		small, err := seconds(s, of(size/10))
		if err != nil {
			return 0, "", err
		}
		large, err := seconds(s, of(size))
		return large / small, fmt.Sprintf("%d in %.2f s, %d in %.2f s", size/10, small, size, large), err
	}
}
