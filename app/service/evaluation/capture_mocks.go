package evaluation

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"millrace/app/adapter/secret"
	"millrace/app/adapter/step"
	"millrace/app/core/format"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/db"
)

// emptyMock returns a mock for a visit that had no outcome to record.
func emptyMock(s *workflow.Step) *value.Object {
	if s.Type.WaitsForDecision {
		return value.NewObject("approved", false)
	}
	return value.NewObject("output", nil)
}

// addMock sets the mock of a step's first visit, or adds that of a later one.
func addMock(mocks *value.Object, path string, mock *value.Object) {
	first := mocks.Object(path)
	if first == nil {
		mocks.Set(path, mock)
		return
	}
	first.Set("later", append(first.List("later"), mock))
}

// mockWhole returns one mock for a visit, with all of its items and rounds.
func (rec *recorder) mockWhole(ctx context.Context, from recordedVisit) (*value.Object, error) {
	params := db.VisitOutputParams{TenantID: rec.tenant.ID, RunID: from.run.ID, Number: from.visit.Number}
	stored, err := rec.queries.VisitOutput(ctx, params)
	if err != nil {
		return nil, fmt.Errorf("read the output of %s: %w", from.step.ID, err)
	}
	output, err := rec.history.Expand(ctx, rec.tenant, value.JSON(stored))
	if err != nil {
		return nil, fmt.Errorf("read the output of %s: %w", from.step.ID, err)
	}
	mock := value.NewObject()
	if output != "" {
		mock.Set("output", rec.readOutput(output))
	}
	if from.visit.Status == run.Failed {
		mock.Set("error", from.visit.Error)
	}
	return mock, nil
}

// maxDetail is the size of outputs up to which a visit's items and rounds are mocked one by one.
const maxDetail = format.MaxBytes / 2

// mockInDetail gives each item, round and inline child a mock of its own, so that the case goes through them as the
// run did. It returns nil for a visit that has no such parts or whose outputs are too large, and for a repeating
// visit that has failed, since how far that got is a matter of timing.
func (rec *recorder) mockInDetail(ctx context.Context, from recordedVisit) (*value.Object, error) {
	if !from.step.Repeats() {
		return rec.mockChild(ctx, from, run.Part{})
	}
	visit := db.PartBytesParams{TenantID: rec.tenant.ID, RunID: from.run.ID, Visit: from.visit.Number}
	size, err := rec.queries.PartBytes(ctx, visit)
	if err != nil {
		return nil, fmt.Errorf("measure the items of %s: %w", from.step.ID, err)
	}
	if from.visit.Status != run.Completed || size == 0 || size > maxDetail {
		return nil, nil
	}
	parts, err := rec.queries.PartOutcomes(ctx, db.PartOutcomesParams(visit))
	if err != nil {
		return nil, fmt.Errorf("read the items of %s: %w", from.step.ID, err)
	}
	if expandedBytes(parts) > maxDetail {
		return nil, nil
	}
	// A step without a foreach has the one item 0, and a step without a loop the one round 0.
	rounds := make([][]any, from.visit.Items+1)
	for _, part := range parts {
		if from.step.Loop != nil && part.Round == 0 {
			continue // It is the outcome of all the item's rounds.
		}
		mock, err := rec.mockPart(ctx, from, part)
		if err != nil {
			return nil, err
		}
		rounds[part.Item] = append(rounds[part.Item], mock)
	}
	return joinParts(from.step, rounds), nil
}

// expandedBytes adds up the parts' outputs, with all that they refer to in child runs.
func expandedBytes(parts []db.PartOutcomesRow) int {
	size := 0
	for _, part := range parts {
		size += run.OutputBytes(value.JSON(part.Output))
	}
	return size
}

// joinParts makes one mock of the mocks of the rounds, which are listed by item.
// It returns nil if an item has none, as when a retry has kept it.
func joinParts(s *workflow.Step, rounds [][]any) *value.Object {
	if s.Foreach == nil {
		return value.NewObject("rounds", rounds[0])
	}
	var items []any
	for _, ofItem := range rounds[1:] {
		switch {
		case ofItem == nil:
			return nil
		case s.Loop == nil:
			items = append(items, ofItem[0])
		default:
			items = append(items, value.NewObject("rounds", ofItem))
		}
	}
	// The last mock is used for all further items, so repeats of it can be left out.
	for len(items) > 1 && value.Identical(items[len(items)-1], items[len(items)-2]) {
		items = items[:len(items)-1]
	}
	return value.NewObject("items", items)
}

func (rec *recorder) mockPart(ctx context.Context, from recordedVisit, part db.PartOutcomesRow) (*value.Object, error) {
	mock, err := rec.mockChild(ctx, from, run.Part{Item: part.Item, Round: part.Round})
	switch {
	case err != nil:
		return nil, err
	case mock != nil:
		return mock, nil
	case run.Status(part.Status) == run.Failed:
		return value.NewObject("error", part.Error), nil
	}
	output, err := rec.history.Expand(ctx, rec.tenant, value.JSON(part.Output))
	if err != nil {
		return nil, fmt.Errorf("read an output of %s: %w", from.step.ID, err)
	}
	return value.NewObject("output", rec.readOutput(output)), nil
}

// mockChild returns the mocks of the inline workflow that was run for an item and round, or nil if none was.
func (rec *recorder) mockChild(ctx context.Context, from recordedVisit, part run.Part) (*value.Object, error) {
	child := from.inlineChild(part)
	if child == uuid.Nil {
		return nil, nil
	}
	mocks := value.NewObject()
	if err := rec.recordChild(ctx, child, mocks, ""); err != nil {
		return nil, err
	}
	return value.NewObject("mocks", mocks), nil
}

// readOutput decodes an output, and gives each sensitive value a stand-in of its own.
// It also notes the cookies in the output, to have them masked.
func (rec *recorder) readOutput(stored value.JSON) any {
	output := value.MapText(decode(stored), func(text string) string {
		if !secret.IsSealed(text) {
			return string(secret.Hide(value.JSON(text)))
		}
		rec.sensitive++
		return step.StandIn(strconv.Itoa(rec.sensitive))
	})
	for _, path := range [][]string{{"headers", "set-cookie"}, {"*", "headers", "set-cookie"}} {
		value.Replace(output, path, func(cookie any) any {
			if text := value.Text(cookie); !strings.HasPrefix(text, step.StandInPrefix) {
				rec.cookies.Add(text)
			}
			return nil
		})
	}
	for _, path := range [][]string{{"cookies", "*"}, {"*", "cookies", "*"}} {
		value.Replace(output, path, func(cookie any) any {
			if text, _ := cookie.(string); secret.IsDistinctive(text) && !strings.HasPrefix(text, step.StandInPrefix) {
				rec.cookies.Add(text)
			}
			return nil
		})
	}
	return output
}
