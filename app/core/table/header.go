package table

import (
	"regexp"
	"slices"

	"millrace/app/core/value"
)

const (
	// maxTitleRows is how many rows with cells may stand above a header.
	maxTitleRows = 20
	// sampleRows is how many rows are looked at to learn a table's layout.
	sampleRows = 60
)

var (
	// figure matches a number, an amount, a date or a time.
	figure = regexp.MustCompile(`^[\s\p{Sc}(+-]*\d[\d\s\p{Sc}.,:/'%)TZ+-]*$`)
	year   = regexp.MustCompile(`^\s*(?:19|20)\d\d\s*$`)
)

// outline is what the search for the header needs to know of a row that isn't empty.
type outline struct {
	index int
	// first is the index of the first cell that isn't empty, and extent is one past that of the last.
	first, extent int
	// filled counts the cells that aren't empty. Of those, words are no figures, and years may name a column too.
	filled, words, years int
	// cells counts the empty cells too.
	cells           int
	followsEmptyRow bool
}

func (o outline) hasOnlyNames() bool { return o.words > 0 && o.words+o.years == o.filled }

// findHeader returns the index of the header. That is the first row with cells, unless it and perhaps some more
// are clearly a title: they are narrower than a row of names below them.
func findHeader(rows [][]any) int {
	outlines := outlinesOf(rows)
	if len(outlines) == 0 {
		return 0
	}
	header := outlines[0]
	title := outlines[0] // This grows to cover all the rows above the one in question.
	for i := 1; i < min(len(outlines), maxTitleRows+1); i++ {
		row := outlines[i]
		if isHeaderBelow(title, row, outlines[i+1:]) {
			header = row
		}
		title.filled = max(title.filled, row.filled)
		title.extent = max(title.extent, row.extent)
	}
	return header.index
}

func isHeaderBelow(title, row outline, body []outline) bool {
	if row.filled <= title.filled || row.words == 0 {
		return false
	}
	wider := 0
	for _, other := range body {
		if other.extent > title.extent {
			wider++
		}
	}
	isBodyWider := wider > 0 && 2*wider >= len(body)
	if title.filled == 1 && row.filled > 2 {
		return true
	}
	if !row.hasOnlyNames() {
		return false
	}
	if title.filled == 1 {
		// A lone name over the second of two columns is a header whose first name is empty.
		return title.first <= row.first && (row.followsEmptyRow || isBodyWider)
	}
	// Rows of several cells, such as "Account, 1234", could be a header that lacks a name. So it takes another sign.
	hasFigures := slices.ContainsFunc(body, func(other outline) bool { return !other.hasOnlyNames() })
	if hasFigures && row.filled > 3 && 2*title.filled <= row.filled+1 {
		return true // The rows above name groups of columns.
	}
	isSetApart := row.followsEmptyRow || hasFigures && row.extent > title.cells
	return row.extent > title.extent && isBodyWider && isSetApart
}

func outlinesOf(rows [][]any) []outline {
	var outlines []outline
	for i, row := range rows {
		if len(outlines) == sampleRows {
			break
		}
		if isEmptyRow(row) {
			continue
		}
		o := outlineOf(row)
		o.index = i
		o.followsEmptyRow = i > 0 && isEmptyRow(rows[i-1])
		outlines = append(outlines, o)
	}
	return outlines
}

func outlineOf(row []any) outline {
	o := outline{extent: extent(row), cells: len(row)}
	for i, cell := range row {
		if isEmpty(cell) {
			continue
		}
		if o.filled == 0 {
			o.first = i
		}
		o.filled++
		switch text := value.Shorten(value.Text(cell), 40); {
		case year.MatchString(text):
			o.years++
		case !figure.MatchString(text):
			o.words++
		}
	}
	return o
}
