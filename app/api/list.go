package api

import (
	"millrace/app/core/paging"
)

// Paging is the query of a call that lists.
type Paging struct {
	Cursor string `query:"cursor" doc:"The value of next from the page before."`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"50"`
}

func (p Paging) page() paging.Request { return paging.Request(p) }

// List is one page of items, newest first.
type List[T any] struct {
	Items []T     `json:"items" nullable:"false"`
	Next  *string `json:"next" doc:"The cursor of the next page; null on the last."`
}

func newList[From, To any](page paging.Page[From], convert func(From) To) List[To] {
	return List[To]{Items: convertAll(page.Items, convert), Next: orNull(page.Next)}
}

// convertAll converts each item. It never returns nil, which would be encoded as null.
func convertAll[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
