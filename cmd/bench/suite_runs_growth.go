package main

import (
	"fmt"
	"time"
)

// workflowShape returns the steps of a workflow that performs size transforms.
type workflowShape func(size int) []object

func transformStep(index int) object {
	return object{"id": stepID(index), "type": "transform", "transform": object{"value": object{"run": "{{ run.id }}"}}}
}

func foreachItems(size int) []object {
	step := transformStep(0)
	step["foreach"] = fmt.Sprintf("{{ range(%d) }}", size)
	step["transform"] = object{"value": object{"double": "{{ item * 2 }}"}}
	return []object{step}
}

func loopRounds(size int) []object {
	step := transformStep(0)
	step["loop"] = object{"maxRounds": size, "until": fmt.Sprint("round == ", size)}
	return []object{step}
}

// stepsInLine makes each step need the one before it.
func stepsInLine(size int) []object {
	steps := []object{transformStep(0)}
	for i := 1; i < size; i++ {
		step := transformStep(i)
		step["needs"] = []string{stepID(i - 1)}
		steps = append(steps, step)
	}
	return steps
}

// stepsSideBySide makes all other steps start at once, and join at the first.
func stepsSideBySide(size int) []object {
	steps := []object{transformStep(0)}
	for i := 1; i < size; i++ {
		step := transformStep(i)
		step["next"] = stepID(0)
		steps = append(steps, step)
	}
	return steps
}

// runTimer saves a workflow. The function that it returns runs it that many times, and gives the mean in seconds.
func runTimer(s *server, steps []object, runs int) (sampleFunc, error) {
	name := fmt.Sprint("sized-", runs)
	spec := object{"settings": object{"maxSteps": len(steps)}, "steps": steps}
	if err := s.applyWorkflow(name, spec); err != nil {
		return nil, err
	}
	return func() (float64, error) {
		began := time.Now()
		for range runs {
			if err := s.run(name); err != nil {
				return 0, err
			}
		}
		return time.Since(began).Seconds() / float64(runs), nil
	}, nil
}

func longForeach(s *server, _ *peer) (result, error) {
	timeRun, err := runTimer(s, foreachItems(10_000), 1)
	if err != nil {
		return result{}, err
	}
	seconds, err := interleavedMedians(3, timeRun)
	if err != nil {
		return result{}, err
	}
	return result{figure: seconds[0], remark: "median of 3"}, nil
}

// growth divides the time of a workflow by that of one a tenth of its size.
func growth(shape workflowShape, size int) measureFunc {
	return func(s *server, _ *peer) (result, error) {
		timeSmall, err := runTimer(s, shape(size/10), 5)
		if err != nil {
			return result{}, err
		}
		timeLarge, err := runTimer(s, shape(size), 1)
		if err != nil {
			return result{}, err
		}
		seconds, err := interleavedMedians(3, timeSmall, timeLarge)
		if err != nil {
			return result{}, err
		}
		small, large := seconds[0], seconds[1]
		return result{
			figure: large / small,
			remark: fmt.Sprintf("%d in %.2f s, %d in %.2f s", size/10, small, size, large),
		}, nil
	}
}
