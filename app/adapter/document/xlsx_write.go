package document

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"

	"millrace/app/adapter/memory"
	"millrace/app/core/value"
)

const (
	// maxCellsWritten bounds the rows times the columns, since excelize holds them all, at about bytesPerCell each.
	// Its streaming writer would hold less, but cuts numbers short.
	maxCellsWritten = 1_000_000
	bytesPerCell    = 400

	sheetName = "Sheet1"
	// A spreadsheet shows a whole number from exponentFrom on with an exponent, and rounds it from roundedFrom on.
	exponentFrom = 1e11
	roundedFrom  = 1e15
	// allDigitsFormat is the built-in format "0".
	allDigitsFormat = 1
	// The columns are as wide as their longest texts, within these numbers of characters.
	minColumnWidth, maxColumnWidth = 10, 60
)

// WriteXLSX returns a workbook with the rows as its one sheet. No cell is a formula. A number that a spreadsheet
// would round is written as text, and so is a list or an object.
func WriteXLSX(ctx context.Context, rows [][]any) ([]byte, error) {
	columns := 0
	for _, row := range rows {
		columns = max(columns, len(row))
	}
	if columns > excelize.MaxColumns || max(columns, 1)*len(rows) > maxCellsWritten {
		return nil, fmt.Errorf("a workbook can have at most %d cells and %d columns; write a .csv file, or split the rows",
			maxCellsWritten, excelize.MaxColumns)
	}
	if err := memory.Take(ctx, columns*len(rows)*bytesPerCell); err != nil {
		return nil, context.Cause(ctx)
	}

	w := sheetWriter{book: excelize.NewFile(), widths: make([]int, columns)}
	defer w.book.Close()
	if err := w.writeRows(ctx, rows); err != nil {
		return nil, err
	}
	content, err := w.book.WriteToBuffer()
	if err != nil {
		return nil, fmt.Errorf("write the workbook: %w", err)
	}
	return content.Bytes(), nil
}

type sheetWriter struct {
	book           *excelize.File
	allDigitsStyle int
	widths         []int
}

func (w *sheetWriter) writeRows(ctx context.Context, rows [][]any) (err error) {
	w.allDigitsStyle, err = w.book.NewStyle(&excelize.Style{NumFmt: allDigitsFormat})
	if err != nil {
		return fmt.Errorf("add a style: %w", err)
	}
	for y, row := range rows {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		for x, cell := range row {
			address, _ := excelize.CoordinatesToCellName(x+1, y+1) // The limits keep it in range.
			if err := w.writeCell(address, cell); err != nil {
				return fmt.Errorf("cell %s: %w", address, err)
			}
			w.widths[x] = max(w.widths[x], utf8.RuneCountInString(value.Text(cell)))
		}
	}
	return w.fitColumns()
}

func (w *sheetWriter) fitColumns() error {
	const mostFitted = 200 // Each call goes through all the earlier ones.
	for x, width := range w.widths[:min(len(w.widths), mostFitted)] {
		column, _ := excelize.ColumnNumberToName(x + 1)
		width = min(max(width+2, minColumnWidth), maxColumnWidth)
		if err := w.book.SetColWidth(sheetName, column, column, float64(width)); err != nil {
			return fmt.Errorf("set a column's width: %w", err)
		}
	}
	return nil
}

func (w *sheetWriter) writeCell(address string, cell any) error {
	switch cell := cell.(type) {
	case nil:
		return nil
	case bool:
		return w.book.SetCellBool(sheetName, address, cell)
	case value.Number:
		return w.writeNumber(address, cell)
	default:
		return w.writeText(address, value.Text(cell))
	}
}

func (w *sheetWriter) writeNumber(address string, number value.Number) error {
	size := math.Abs(number.Float())
	if size >= roundedFrom || number.Compare(value.Number(strconv.FormatFloat(number.Float(), 'e', -1, 64))) != 0 {
		return w.writeText(address, string(number))
	}
	if err := w.book.SetCellDefault(sheetName, address, string(number)); err != nil {
		return err
	}
	if size >= exponentFrom && number.IsWhole() {
		return w.book.SetCellStyle(sheetName, address, address, w.allDigitsStyle)
	}
	return nil
}

// writeText refuses what excelize would cut off or replace without a word.
func (w *sheetWriter) writeText(address, text string) error {
	if len(text) > excelize.TotalCellChars && len(utf16.Encode([]rune(text))) > excelize.TotalCellChars {
		return fmt.Errorf("a cell can hold at most %d characters; shorten the text, or write a .csv file", excelize.TotalCellChars)
	}
	if at := strings.IndexFunc(text, isBarredFromXML); at >= 0 {
		character, _ := utf8.DecodeRuneInString(text[at:])
		return fmt.Errorf("a cell can't hold the control character %U; remove it, or write a .csv file", character)
	}
	// A text that looks like an escaped character has its first underscore escaped, which excelize leaves undone.
	return w.book.SetCellStr(sheetName, address, escapedCharacter.ReplaceAllString(text, "_x005F$0"))
}

func isBarredFromXML(r rune) bool {
	return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xFFFE || r == 0xFFFF
}
