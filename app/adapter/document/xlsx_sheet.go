package document

import (
	"context"
	"encoding/xml"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"millrace/app/core/value"
)

// maxCellsRead bounds a sheet's rows times its columns.
const maxCellsRead = 4_000_000

var errTooManyCells = refuse("has a sheet of more than the limit of %d million cells; split it", maxCellsRead/1_000_000)

func (w *workbook) rowsOf(ctx context.Context, sheet sheetEntry) ([][]any, error) {
	reader := sheetReader{workbook: w, name: sheet.Name}
	if err := w.archive.walk(ctx, sheet.part, reader.visit); err != nil {
		return nil, err
	}
	return reader.rows, nil
}

// sheetReader collects the cells of a sheet from its tokens.
type sheetReader struct {
	workbook *workbook
	name     string

	rows             [][]any
	row              []any
	width, textBytes int
	// rowNumber is that of the row that is being read, and lastFilled that of the last one with cells.
	rowNumber, lastFilled int

	// These describe the cell that is being read. Its column counts from 1.
	column               int
	address, kind, style string
	hasFormula, hasValue bool
	text                 cellText
}

func (r *sheetReader) visit(token xml.Token) error {
	r.text.visit(token)
	switch token := token.(type) {
	case xml.StartElement:
		switch token.Name.Local {
		case "row":
			number, _ := strconv.Atoi(attribute(token, "r")) // It may be left out.
			r.rowNumber = max(number, r.rowNumber+1)
		case "c":
			return r.startCell(token)
		case "f":
			r.hasFormula = true
		case "v", "is":
			r.hasValue = true
		}
	case xml.EndElement:
		switch token.Name.Local {
		case "c":
			return r.endCell()
		case "row":
			r.endRow()
		}
	}
	return nil
}

func (r *sheetReader) startCell(element xml.StartElement) (err error) {
	r.address = attribute(element, "r")
	r.kind = attribute(element, "t")
	r.style = attribute(element, "s")
	r.hasFormula = false
	r.hasValue = false
	r.text.take()
	r.column++
	if r.address != "" {
		r.column, _, err = excelize.CellNameToCoordinates(r.address)
	}
	return err
}

func (r *sheetReader) endCell() error {
	cell, err := r.cellValue(r.text.take())
	if err != nil || cell == nil {
		return err
	}
	r.width = max(r.width, r.column)
	if r.width*(len(r.rows)+1) > maxCellsRead {
		return errTooManyCells
	}
	r.textBytes += len(value.Text(cell))
	if r.textBytes > value.MaxBytes {
		return errTooMuchText
	}
	for len(r.row) < r.column {
		r.row = append(r.row, nil)
	}
	r.row[r.column-1] = cell
	return nil
}

func (r *sheetReader) endRow() {
	r.column = 0
	if len(r.row) == 0 {
		return
	}
	if len(r.rows) > 0 && r.rowNumber > r.lastFilled+1 {
		r.rows = append(r.rows, nil)
	}
	r.rows = append(r.rows, r.row)
	r.row = nil
	r.lastFilled = r.rowNumber
}

func (r *sheetReader) cellValue(stored string) (any, error) {
	isText := r.kind == "str" || r.kind == "inlineStr"
	switch {
	case isText && r.hasValue:
		return stored, nil
	case stored == "" && r.hasFormula:
		return nil, refuse("has a formula without a stored value, in cell %s of the sheet %q; "+
			"open it in a spreadsheet program and save it again", r.address, r.name)
	case stored == "":
		return nil, nil
	}
	switch r.kind {
	case "s":
		index, err := strconv.Atoi(strings.TrimSpace(stored))
		if err != nil || index < 0 || index >= len(r.workbook.texts) {
			return nil, fmt.Errorf("the text of cell %s is missing", r.address)
		}
		return r.workbook.texts[index], nil
	case "b":
		return strconv.ParseBool(strings.TrimSpace(stored))
	case "e", "d": // An error such as #N/A, or a date that is ISO text already.
		return stored, nil
	}
	number, ok := value.ToNumber(stored)
	if !ok {
		return nil, fmt.Errorf("cell %s should hold a number", r.address)
	}
	style, _ := strconv.Atoi(r.style) // A cell without a style has the first.
	return r.workbook.numberValue(number, style), nil
}

// cellText collects the text of a cell or of a shared text, without the phonetic guides of Japanese.
type cellText struct {
	collected       []byte
	inText, inGuide bool
}

func (c *cellText) visit(token xml.Token) {
	switch token := token.(type) {
	case xml.StartElement:
		c.inText = token.Name.Local == "t" || token.Name.Local == "v"
		c.inGuide = c.inGuide || token.Name.Local == "rPh"
	case xml.EndElement:
		c.inText = false
		c.inGuide = c.inGuide && token.Name.Local != "rPh"
	case xml.CharData:
		if c.inText && !c.inGuide {
			c.collected = append(c.collected, token...)
		}
	}
}

// escapedCharacter is how a workbook writes a character that XML can't hold.
var escapedCharacter = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// take returns the text so far, and starts afresh.
func (c *cellText) take() string {
	text := string(c.collected)
	c.collected = c.collected[:0]
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapedCharacter.ReplaceAllStringFunc(text, func(escaped string) string {
		code, _ := strconv.ParseUint(escaped[2:6], 16, 16)
		return string(rune(code))
	})
}
