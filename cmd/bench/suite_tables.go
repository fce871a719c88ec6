package main

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

// csvReadTime is how long a run takes whose extract step reads a CSV of 100,000 rows, and whose result counts them.
func csvReadTime(s *server, _ *peer) (result, error) {
	const rows = 100_000
	var text strings.Builder
	text.WriteString("id,customer,town,ordered,amount\n")
	for i := range rows {
		fmt.Fprintf(&text, "%06d,Customer %d,\"Malmö, Skåne\",2027-01-%02d,%d.50\n", i, i%997, i%28+1, i%500)
	}
	var uploaded object
	if err := s.send(http.MethodPost, "/files?name=orders.csv", []byte(text.String()), &uploaded); err != nil {
		return result{}, err
	}
	spec := object{
		"inputs": []object{{"name": "orders", "type": "file"}},
		"steps":  []object{{"id": "read", "type": "extract", "extract": object{"from": "{{ inputs.orders }}"}}},
		"result": "{{ steps.read.output | length }}",
	}
	if err := s.applyWorkflow("orders", spec); err != nil {
		return result{}, err
	}

	var times []float64
	for range 5 {
		began := time.Now()
		r, err := s.startRun("orders", object{"orders": uploaded})
		if err != nil {
			return result{}, err
		}
		if err := s.awaitWith("&outputs=false", []run{r}); err != nil {
			return result{}, err
		}
		times = append(times, time.Since(began).Seconds())

		var ended struct{ Result int }
		if err := s.call(http.MethodGet, "/runs/"+r.ID+"?outputs=false", nil, &ended); err != nil {
			return result{}, err
		}
		if ended.Result != rows {
			return result{}, fmt.Errorf("the run read %d rows of %d", ended.Result, rows)
		}
	}
	return result{figure: median(times)}, nil
}
