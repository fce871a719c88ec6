package audit

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"regexp"
	"time"
	"unicode"
	"unicode/utf8"

	"millrace/app/core/access"
	"millrace/app/core/paging"
)

// CSVType and CSVDisposition are the Content-Type and the Content-Disposition of an export.
const (
	CSVType        = "text/csv; charset=utf-8"
	CSVDisposition = `attachment; filename="audit.csv"`
)

const (
	exportPageSize = 1000
	// byteOrderMark begins an export, because Excel doesn't read it as UTF-8 otherwise.
	byteOrderMark = "\uFEFF"
)

// Export returns a function that writes all lines that match a query as CSV. It reads the first page itself, so that
// a bad query is refused before any of the response is written.
func (l *Log) Export(ctx context.Context, tenant access.Tenant, query Query) (func(io.Writer) error, error) {
	readPage := func(cursor string) (paging.Page[Line], error) {
		return l.List(ctx, tenant, query, paging.Request{Limit: exportPageSize, Cursor: cursor})
	}
	first, err := readPage("")
	if err != nil {
		return nil, err
	}
	return func(w io.Writer) error { return writeCSV(w, first, readPage) }, nil
}

// writeCSV writes a page of lines, and all the pages after it.
func writeCSV(w io.Writer, page paging.Page[Line], readPage func(cursor string) (paging.Page[Line], error)) error {
	if _, err := io.WriteString(w, byteOrderMark); err != nil {
		return fmt.Errorf("write the export: %w", err)
	}
	file := csv.NewWriter(w)
	records := [][]string{{"time", "actor", "address", "action", "subject", "detail"}}
	for {
		for _, line := range page.Items {
			records = append(records, line.record())
		}
		if err := file.WriteAll(records); err != nil {
			return fmt.Errorf("write the export: %w", err)
		}
		if page.Next == "" {
			return nil
		}
		next, err := readPage(page.Next)
		if err != nil {
			return err
		}
		page = next
		records = records[:0]
	}
}

func (l Line) record() []string {
	return []string{
		l.At.UTC().Format(time.RFC3339),
		escapeCell(l.Actor),
		l.Address,
		l.Action,
		escapeCell(l.Subject),
		escapeCell(l.Detail),
	}
}

// formulaAfterSeparator matches where a formula would begin in the middle of a text, for a spreadsheet that splits
// cells at semicolons or tabs.
var formulaAfterSeparator = regexp.MustCompile(`([;\t\r\n][\s"]*)([=+@-])`)

// escapeCell keeps a spreadsheet from reading a text as a formula or a number.
func escapeCell(text string) string {
	text = formulaAfterSeparator.ReplaceAllString(text, "$1'$2")
	first, _ := utf8.DecodeRuneInString(text)
	if text == "" || unicode.IsLetter(first) {
		return text
	}
	return "'" + text
}
