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

// Fetch returns how many items to query for. The extra one shows that there is a next page.
func (r Request) Fetch() int { return r.limit() + 1 }

var errBadCursor = problem.New(problem.Invalid, "The cursor is not valid. Use the value of next from the page before.")

// BeforeID reads the cursor of a list that is keyed by id. For the first page, it returns the greatest id.
func (r Request) BeforeID() (uuid.UUID, error) {
	if r.Cursor == "" {
		return uuid.Max, nil
	}
	id, err := uuid.Parse(r.Cursor)
	if err != nil {
		return uuid.Nil, errBadCursor
	}
	return id, nil
}

// BeforeNumber reads the cursor of a list that is keyed by number. For the first page, it returns the greatest number.
func (r Request) BeforeNumber() (int, error) {
	if r.Cursor == "" {
		return math.MaxInt32, nil
	}
	n, err := strconv.ParseInt(r.Cursor, 10, 32)
	if err != nil {
		return 0, errBadCursor
	}
	return int(n), nil
}

// AfterPair reads the cursor of a list that is in ascending order of two numbers. For the first page, both are 0.
func (r Request) AfterPair() (first, second int, err error) {
	if r.Cursor == "" {
		return 0, 0, nil
	}
	var a, b int32
	if _, err := fmt.Sscanf(r.Cursor, "%d.%d", &a, &b); err != nil {
		return 0, 0, errBadCursor
	}
	return int(a), int(b), nil
}

// Cut makes a page of the items that a query for r.Fetch() of them returned. key returns an item's cursor.
func Cut[T any](r Request, items []T, key func(T) any) Page[T] {
	if len(items) <= r.limit() {
		return Page[T]{Items: items}
	}
	items = items[:r.limit()]
	return Page[T]{Items: items, Next: fmt.Sprint(key(items[len(items)-1]))}
}
