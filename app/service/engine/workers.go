package engine

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// maxWorkers leaves room for the queue's reserves under River's limit of 10,000.
const maxWorkers = 8000

// Workers says how many steps of each kind a server works at once. A zero stands for the default.
// Workers spend their time waiting on the network or on a commit, so there are far more of them than cores.
type Workers struct {
	Quick, Request, Agent, Command int
}

func (w Workers) withDefaults() Workers {
	return Workers{
		Quick:   cmp.Or(w.Quick, 500),
		Request: cmp.Or(w.Request, 5000),
		Agent:   cmp.Or(w.Agent, 2000),
		Command: cmp.Or(w.Command, 100),
	}
}

// UnmarshalText reads a list such as "request=5000,command=100".
func (w *Workers) UnmarshalText(text []byte) error {
	counts := map[string]*int{"quick": &w.Quick, "request": &w.Request, "agent": &w.Agent, "command": &w.Command}
	for entry := range strings.SplitSeq(string(text), ",") {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		name, number, _ := strings.Cut(entry, "=")
		count := counts[strings.ToLower(strings.TrimSpace(name))]
		if count == nil {
			return fmt.Errorf("%q is no kind of worker. Name quick, request, agent or command, as in request=5000,command=100", name)
		}
		n, err := strconv.Atoi(strings.TrimSpace(number))
		if err != nil || n < 1 || n > maxWorkers {
			return fmt.Errorf("%q needs a number from 1 to %d, as in request=5000,command=100", entry, maxWorkers)
		}
		*count = n
	}
	return nil
}
