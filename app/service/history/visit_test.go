package history

import (
	"reflect"
	"testing"

	"millrace/app/core/value"
)

func TestADetailPicksItsVisits(t *testing.T) {
	const made = 10
	for _, c := range []struct {
		detail      Detail
		first, last int
	}{
		{Detail{}, 1, 10},
		{Detail{Visits: 3}, 8, 10},
		{Detail{Visits: 3, UpTo: 5}, 3, 5},
		{Detail{Visits: 3, UpTo: 2}, 1, 2},
		{Detail{Visits: 3, UpTo: 99}, 8, 10},
		{Detail{Visits: 3, UpTo: -1}, 8, 10},
	} {
		if first, last := c.detail.visitRange(made); first != c.first || last != c.last {
			t.Errorf("%+v: got %d to %d, want %d to %d", c.detail, first, last, c.first, c.last)
		}
	}
}

func TestAnApprovalsOutputSaysWhoDecided(t *testing.T) {
	const several = `[{"approved":true,"actor":"a"},null,{"approved":true,"actor":"a"},{"approved":false,"actor":"b"}]`
	for output, want := range map[value.JSON]*Decision{
		`{"approved":true,"actor":"a"}`:         {By: []string{"a"}, Approved: true},
		`{"approved":false,"reason":"timeout"}`: {TimedOut: true},
		several:                                 {By: []string{"a", "b"}},
		`{"status":200}`:                        nil,
		``:                                      nil,
	} {
		if got := decisionIn(output); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", output, got, want)
		}
	}
}
