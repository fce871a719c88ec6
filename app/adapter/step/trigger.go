package step

import (
	"context"
	"fmt"
	"strings"

	"millrace/app/core/run"
	"millrace/app/core/template"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// These render the templates that decide about a run before it exists.

// Holds tests a condition. Its notes point out the paths that were taken as empty.
func (d Data) Holds(condition *template.Tree) (holds bool, notes []string, err error) {
	scope := d.scope()
	holds, err = condition.Template().Holds(scope)
	return holds, scope.Notes, err
}

// Key renders what tells one thing from another. A missing path is an error, since things would otherwise be taken for the same.
func (d Data) Key(key *template.Tree) (string, error) {
	scope := d.scope()
	scope.Strict = true
	text, err := key.Template().Text(scope)
	if text = strings.TrimSpace(text); text == "{}" || text == "[]" {
		text = ""
	}
	return text, err
}

// Item is one of a poll's list.
type Item struct {
	Key   string
	Value any
}

// Poll makes the request of a poll, as an attempt at its step, and reads the list out of the reply.
func (a Attempt) Poll(ctx context.Context, poll *workflow.Poll) ([]Item, *run.Failure) {
	_, outcome := a.Execute(ctx)
	if failure, failed := outcome.(run.Failure); failed {
		return nil, &failure
	}
	items, err := a.Data.items(poll, outcome.(run.Done).Output)
	if err != nil {
		return nil, &run.Failure{Message: value.Printable(value.Shorten(err.Error(), maxMessage))}
	}
	return items, nil
}

func (d Data) items(poll *workflow.Poll, reply value.JSON) ([]Item, error) {
	output, err := reply.Value()
	if err != nil {
		return nil, err
	}
	scope := d.scope()
	scope.Strict = true
	scope.Roots.Set("output", output)
	rendered, err := poll.Items.Value(scope)
	list, isList := rendered.([]any)
	switch {
	case err != nil:
		return nil, fmt.Errorf("triggers.poll.items: %w", err)
	case !isList:
		return nil, fmt.Errorf("triggers.poll.items must give a list, and gave %s; point it at the list in the reply", value.Describe(rendered))
	case len(list) > workflow.MaxItems:
		return nil, fmt.Errorf("the reply has %d items, and the limit is %d; ask for fewer", len(list), workflow.MaxItems)
	}
	items := make([]Item, len(list))
	for i, item := range list {
		d.Item, d.Part.Item = item, i+1
		if items[i].Key, err = d.Key(poll.Key); err != nil {
			return nil, fmt.Errorf("triggers.poll.key, for item %d of the list: %w", i+1, err)
		}
		if items[i].Value = item; items[i].Key == "" {
			return nil, fmt.Errorf("triggers.poll.key is empty for item %d of the list; choose something that every item has", i+1)
		}
	}
	return items, nil
}
