package main

import (
	"fmt"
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

// groupingTime is the time of a whole run that is given 50,000 records, and returns them all in groups.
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
	took, err := medianMilliseconds(5, func() error {
		started, err := s.startRun("grouping", object{"orders": orders})
		if err != nil {
			return err
		}
		return s.await(started)
	})
	return result{figure: took / 1000}, err
}
