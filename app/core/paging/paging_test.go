package paging_test

import (
	"math"
	"slices"
	"testing"

	"github.com/google/uuid"

	"millrace/app/core/paging"
	"millrace/app/core/problem"
)

func TestFetchAsksForOneMoreThanTheLimit(t *testing.T) {
	for limit, want := range map[int]int{-1: 51, 0: 51, 1: 2, 200: 201} {
		if got := (paging.Request{Limit: limit}).Fetch(); got != want {
			t.Errorf("a limit of %d fetches %d, want %d", limit, got, want)
		}
	}
}

func TestCutGivesACursorOnlyIfThereIsMore(t *testing.T) {
	for _, c := range []struct {
		fetched, want []int
		next          string
	}{
		{},
		{fetched: []int{9}, want: []int{9}},
		{fetched: []int{9, 8}, want: []int{9, 8}},
		{fetched: []int{9, 8, 7}, want: []int{9, 8}, next: "8"},
	} {
		page := paging.Cut(paging.Request{Limit: 2}, c.fetched, func(n int) any { return n })
		if !slices.Equal(page.Items, c.want) || page.Next != c.next {
			t.Errorf("%v gave %+v", c.fetched, page)
		}
	}
}

func TestBeforeID(t *testing.T) {
	id := uuid.New()
	for cursor, want := range map[string]uuid.UUID{"": uuid.Max, id.String(): id} {
		if got, err := (paging.Request{Cursor: cursor}).BeforeID(); got != want || err != nil {
			t.Errorf("%q gave %s, %v", cursor, got, err)
		}
	}
}

func TestBeforeNumber(t *testing.T) {
	for cursor, want := range map[string]int{"": math.MaxInt32, "7": 7} {
		if got, err := (paging.Request{Cursor: cursor}).BeforeNumber(); got != want || err != nil {
			t.Errorf("%q gave %d, %v", cursor, got, err)
		}
	}
}

func TestAfterPair(t *testing.T) {
	for cursor, want := range map[string][2]int{"": {0, 0}, "3.14": {3, 14}} {
		first, second, err := paging.Request{Cursor: cursor}.AfterPair()
		if [2]int{first, second} != want || err != nil {
			t.Errorf("%q gave %d, %d, %v", cursor, first, second, err)
		}
	}
}

func TestABadCursorIsRefused(t *testing.T) {
	for _, cursor := range []string{"next", "3.", "2147483648", "1.2147483648"} {
		r := paging.Request{Cursor: cursor}
		if _, err := r.BeforeID(); !problem.Is(err, problem.Invalid) {
			t.Errorf("%q as an id: %v", cursor, err)
		}
		if _, err := r.BeforeNumber(); !problem.Is(err, problem.Invalid) {
			t.Errorf("%q as a number: %v", cursor, err)
		}
		if _, _, err := r.AfterPair(); !problem.Is(err, problem.Invalid) {
			t.Errorf("%q as a pair: %v", cursor, err)
		}
	}
}
