package table

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxLineSeparators bounds the memory that reading one line takes.
const maxLineSeparators = 1_000_000

type dialect struct {
	separator rune
	// trimsCells drops the spaces around each cell that has no quotes.
	trimsCells bool
}

// records holds the rows of a CSV text whose lines end in line feeds. One row without cells stands for
// any number of empty ones.
type records struct {
	dialect
	text string
	rows [][]any
	// offsets has the place in text at which each row starts.
	offsets []int
	cells   int
}

func (r *records) lineAt(offset int) int { return 1 + strings.Count(r.text[:offset], "\n") }

// readRecords reads up to maxRows rows. With an error, it returns those that came before it.
func readRecords(text string, d dialect, maxRows int) (records, error) {
	r := records{dialect: d, text: text}
	buffer := bufio.NewReader(nil)
	var reader *csv.Reader
	base := 0 // This is the offset at which the reader began.
	for offset := 0; offset < len(text) && len(r.rows) < maxRows; {
		rest := strings.TrimLeft(text[offset:], "\n")
		start := len(text) - len(rest)
		if start > offset {
			r.add(nil, offset)
		}
		line, _, _ := strings.Cut(rest, "\n")
		if len(line) > maxLineSeparators && strings.Count(line, string(d.separator)) > maxLineSeparators {
			return r, fmt.Errorf("line %d has over a million cells, so this is no table", r.lineAt(start))
		}
		if reader == nil {
			base = start
			buffer.Reset(strings.NewReader(rest))
			reader = csv.NewReader(buffer)
			reader.Comma = d.separator
			reader.FieldsPerRecord = -1
			reader.ReuseRecord = true
		}
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		offset = base + int(reader.InputOffset())
		// LazyQuotes is of no use here: it lets a stray quote swallow the rows below it.
		if err != nil || d.trimsCells {
			reader = nil
			cells, offset, err = r.readTyped(start)
		}
		if err != nil {
			return r, err
		}
		r.add(cells, start)
		if r.cells >= maxCells {
			return r, ErrTooLarge
		}
	}
	return r, nil
}

func (r *records) add(cells []string, offset int) {
	var row []any
	if hasText(cells) {
		row = make([]any, len(cells))
		for i, cell := range cells {
			row[i] = withoutFormulaMark(cell)
		}
	} else if len(r.rows) == 0 || r.rows[len(r.rows)-1] == nil {
		return
	}
	r.rows = append(r.rows, row)
	r.offsets = append(r.offsets, offset)
	r.cells += max(len(row), 1)
}

func hasText(cells []string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}

var (
	quotedCell = regexp.MustCompile(`^ *"((?:[^"]|"")*)" *`)
	// quotedSpeech is a cell in quotes, whose inner quotes have a backslash or nothing in place of being doubled.
	quotedSpeech = regexp.MustCompile(`^"([^"]*[ \\]".*)"$`)
)

// readTyped reads one row as people type it: with spaces around its quotes, or with quotes that are part of the text.
// It returns the offset of the next row.
func (r *records) readTyped(offset int) (cells []string, next int, err error) {
	ends := string(r.separator) + "\n"
	for {
		cell, length, ok := r.typedCell(r.text[offset:], ends)
		if !ok {
			const message = `line %d has a quote that is never closed; close it, and write a quote inside quotes as ""`
			return nil, 0, fmt.Errorf(message, r.lineAt(offset))
		}
		cells = append(cells, cell)
		offset += length
		if offset == len(r.text) || r.text[offset] == '\n' {
			return cells, min(offset+1, len(r.text)), nil
		}
		offset += utf8.RuneLen(r.separator)
	}
}

// typedCell reads the cell that text starts with, which one of ends follows.
func (d dialect) typedCell(text, ends string) (cell string, length int, ok bool) {
	length = strings.IndexAny(text, ends)
	if length < 0 {
		length = len(text)
	}
	cell = text[:length]
	trimmed := strings.Trim(cell, " ")
	if d.trimsCells {
		cell = trimmed
	}
	if !strings.HasPrefix(trimmed, `"`) {
		return cell, length, true
	}
	if match := quotedCell.FindStringSubmatch(text); match != nil {
		following, size := utf8.DecodeRuneInString(text[len(match[0]):])
		if size == 0 || strings.ContainsRune(ends, following) {
			return strings.ReplaceAll(match[1], `""`, `"`), len(match[0]), true
		}
	}
	if match := quotedSpeech.FindStringSubmatch(trimmed); match != nil {
		cell = strings.ReplaceAll(match[1], `\"`, `"`)
	}
	return cell, length, strings.Count(trimmed, `"`)%2 == 0
}
