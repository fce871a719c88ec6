// Package paging cuts lists into pages, newest first. A cursor is the key of
// the last item seen, so a page costs the same however deep it is, and new
// items never shift the ones after it.
package paging

import (
	"fmt"
	"math"
	"strconv"

	"github.com/google/uuid"

	"millrace/app/core/problem"
)

const defaultLimit = 50

// Request asks for the items after a cursor. The zero value is the first page.
type Request struct {
	Cursor string
	Limit  int
}

// Page holds items, and the cursor of the next page if there is one.
type Page[T any] struct {
	Items []T
	Next  string
}

func (r Request) limit() int {
	if r.Limit <= 0 {
		return defaultLimit
	}
	return r.Limit
}

// Fetch is how many items to query for. The extra one shows that there is a next page.
func (r Request) Fetch() int { return r.limit() + 1 }

// BeforeID reads the cursor of a list that is keyed by id.
func (r Request) BeforeID() (uuid.UUID, error) {
	if r.Cursor == "" {
		return uuid.Max, nil
	}
	id, err := uuid.Parse(r.Cursor)
	return id, badCursor(err)
}

// BeforeNumber reads the cursor of a list that is keyed by number.
func (r Request) BeforeNumber() (int, error) {
	if r.Cursor == "" {
		return math.MaxInt32, nil
	}
	n, err := strconv.ParseInt(r.Cursor, 10, 32)
	return int(n), badCursor(err)
}

// AfterPair reads the cursor of a list that goes in its own order, and is keyed by two numbers.
func (r Request) AfterPair() (first, second int, err error) {
	var a, b int32
	if r.Cursor != "" {
		_, err = fmt.Sscanf(r.Cursor, "%d.%d", &a, &b)
	}
	return int(a), int(b), badCursor(err)
}

func badCursor(err error) error {
	if err == nil {
		return nil
	}
	return problem.New(problem.Invalid, "The cursor is not valid. Use the value of next from the page before.")
}

// Cut makes a page of what Fetch fetched.
func Cut[T any](r Request, items []T, key func(T) any) Page[T] {
	if len(items) <= r.limit() {
		return Page[T]{Items: items}
	}
	items = items[:r.limit()]
	return Page[T]{Items: items, Next: fmt.Sprint(key(items[len(items)-1]))}
}
