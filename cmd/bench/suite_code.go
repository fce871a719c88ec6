package main

import (
	"fmt"
	"net/http"
	"time"
)

func codeStep(source string, with object) object {
	return object{"type": "code", "code": object{"source": source, "with": with}}
}

// codeStepCost is how much longer a code step takes than a transform, in lines of 50 that run in turn.
func codeStepCost(s *server, _ *peer) (result, error) {
	const length = 50
	var inCode, inTransforms []object
	for range length {
		inCode = append(inCode, codeStep("return n + 1", object{"n": 1}))
		inTransforms = append(inTransforms, object{"type": "transform", "transform": object{"value": "{{ 1 + 1 }}"}})
	}
	if err := s.applySequence("code", nil, inCode...); err != nil {
		return result{}, err
	}
	if err := s.applySequence("transforms", nil, inTransforms...); err != nil {
		return result{}, err
	}
	perStep := func(workflow string) sampleFunc {
		return func() (float64, error) {
			began := time.Now()
			err := s.run(workflow)
			return milliseconds(time.Since(began)) / length, err
		}
	}
	medians, err := interleavedMedians(21, perStep("code"), perStep("transforms"))
	if err != nil {
		return result{}, err
	}
	return result{
		figure: medians[0] - medians[1],
		remark: fmt.Sprintf("it takes %.2f ms, and a transform %.2f ms", medians[0], medians[1]),
	}, nil
}

// groupingTime is the time of a step that reads 50,000 records, and returns them all in groups.
func groupingTime(s *server, _ *peer) (result, error) {
	const source = `if (orders.length !== 50000) throw new Error("records are missing")
		return Object.groupBy(orders, o => o.customer)`
	inputs := []object{{"name": "orders", "type": "array"}}
	if err := s.applySequence("grouping", inputs, codeStep(source, object{"orders": "{{ inputs.orders }}"})); err != nil {
		return result{}, err
	}
	orders := make([]object, 50_000)
	for i := range orders {
		orders[i] = object{"id": i, "customer": fmt.Sprint("customer-", i%500), "total": float64(i%9000) / 4, "paid": i%3 > 0}
	}
	var stepTimes []float64
	wholeRun, err := medianMilliseconds(5, func() error {
		started, err := s.startRun("grouping", object{"orders": orders})
		if err != nil {
			return err
		}
		var ended struct {
			run
			Steps []struct{ StartedAt, FinishedAt time.Time }
		}
		if err := s.call(http.MethodGet, "/runs/"+started.ID+"?wait=1m", nil, &ended); err != nil {
			return err
		}
		if ended.Status != "completed" {
			return fmt.Errorf("run %s is %s: %s", ended.ID, ended.Status, ended.Error)
		}
		stepTimes = append(stepTimes, ended.Steps[0].FinishedAt.Sub(ended.Steps[0].StartedAt).Seconds())
		return nil
	})
	if err != nil {
		return result{}, err
	}
	remark := fmt.Sprintf("%.2f s with sending the records and reading them back", wholeRun/1000)
	return result{figure: median(stepTimes), remark: remark}, nil
}
