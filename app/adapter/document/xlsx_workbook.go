package document

import (
	"context"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"millrace/app/core/value"
)

// workbook is what the sheets of an XLSX share. They are not read with excelize: its streaming reader gives no
// types and takes damage for the end of a sheet, and its other reader can't be bounded in memory or stopped.
type workbook struct {
	archive *archive
	sheets  []sheetEntry
	// texts has the shared texts, and styles what each style makes of a number. Cells refer to both by index.
	texts       []string
	styles      []numberStyle
	isBased1904 bool
}

type sheetEntry struct {
	Name   string `xml:"name,attr"`
	State  string `xml:"state,attr"`
	LinkID string `xml:"id,attr"`
	part   string
}

func (s sheetEntry) isHidden() bool { return s.State == "hidden" || s.State == "veryHidden" }

// Rows returns the rows of a workbook's sheet. An empty cell is nil, and one row without cells stands for any number
// of empty ones. Without a name, it reads the first sheet that is neither hidden nor empty.
func (d *Document) Rows(ctx context.Context, sheet string) ([][]any, error) {
	rows, err := d.readRows(ctx, sheet)
	return rows, d.explain(ctx, err)
}

func (d *Document) readRows(ctx context.Context, name string) ([][]any, error) {
	if d.format != XLSX {
		return nil, refuse("is a %s, and no XLSX workbook; read it as what it is", d.format)
	}
	w, err := openWorkbook(ctx, d.archive)
	if err != nil {
		return nil, err
	}
	if name != "" {
		return w.rowsOfNamed(ctx, name)
	}
	return w.rowsOfFirst(ctx)
}

// rowsOfFirst reads the first sheet that shows something. If that may be only a cover for a later one, it doesn't guess.
func (w *workbook) rowsOfFirst(ctx context.Context) ([][]any, error) {
	var first [][]any
	var firstName string
	for _, sheet := range w.visibleSheets() {
		rows, err := w.rowsOf(ctx, sheet)
		switch {
		case err != nil:
			return nil, err
		case first == nil && !isOnlyNotes(rows):
			return rows, nil
		case first == nil:
			first = rows
			firstName = sheet.Name
		case !isOnlyNotes(rows):
			return nil, refuse("has only a few lines in its first sheet, %q, and a table in %q; "+
				"name the one to read in the field sheet", firstName, sheet.Name)
		}
	}
	return first, nil
}

// isOnlyNotes reports whether a sheet has at most a few lines, with one cell in each.
func isOnlyNotes(rows [][]any) bool {
	const mostNotes = 10
	hasTwoCells := func(row []any) bool {
		return len(row) > 1 && slices.ContainsFunc(row[:len(row)-1], func(cell any) bool { return cell != nil })
	}
	return len(rows) <= mostNotes && !slices.ContainsFunc(rows, hasTwoCells)
}

func (w *workbook) rowsOfNamed(ctx context.Context, name string) ([][]any, error) {
	var names []string
	for _, sheet := range w.sheets {
		if strings.EqualFold(strings.TrimSpace(sheet.Name), strings.TrimSpace(name)) {
			return w.rowsOf(ctx, sheet)
		}
		names = append(names, strconv.Quote(sheet.Name))
	}
	return nil, refuse("has no sheet %q; its sheets are %s", name, value.Shorten(strings.Join(names, ", "), 1000))
}

func (w *workbook) visibleSheets() []sheetEntry {
	return slices.DeleteFunc(slices.Clone(w.sheets), sheetEntry.isHidden)
}

// xlsxText returns each visible sheet as CSV. If there are several, each stands below its name.
func xlsxText(ctx context.Context, a *archive) (string, error) {
	w, err := openWorkbook(ctx, a)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	sheets := w.visibleSheets()
	for _, sheet := range sheets {
		rows, err := w.rowsOf(ctx, sheet)
		if err != nil {
			return "", err
		}
		if len(sheets) > 1 && len(rows) > 0 {
			fmt.Fprintf(&text, "\n# %s\n", sheet.Name)
		}
		writeCSV(&text, rows)
		if text.Len() > value.MaxBytes {
			return "", errTooMuchText
		}
	}
	return strings.TrimPrefix(text.String(), "\n"), nil
}

// writeCSV is for text that is read, and never opened in a spreadsheet. So it leaves every cell as it is.
func writeCSV(text *strings.Builder, rows [][]any) {
	writer := csv.NewWriter(text)
	defer writer.Flush()
	for _, row := range rows {
		record := make([]string, len(row))
		for i, cell := range row {
			record[i] = value.Text(cell)
		}
		_ = writer.Write(record) // A Builder takes everything.
	}
}

func openWorkbook(ctx context.Context, a *archive) (*workbook, error) {
	var outline struct {
		Properties struct {
			IsBased1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []sheetEntry `xml:"sheets>sheet"`
	}
	if err := a.decodeOutline(ctx, a.mainPart, &outline); err != nil {
		return nil, err
	}
	if len(outline.Sheets) == 0 {
		return nil, errors.New("it lists no sheets")
	}
	links, err := a.linksOf(ctx, a.mainPart)
	if err != nil {
		return nil, err
	}
	w := &workbook{archive: a, sheets: outline.Sheets, isBased1904: outline.Properties.IsBased1904}
	partByID := map[string]string{}
	for _, l := range links {
		partByID[l.ID] = l.Target
	}
	for i, sheet := range w.sheets {
		w.sheets[i].part = partByID[sheet.LinkID]
	}
	if parts := targetsOf(links, "styles"); len(parts) > 0 {
		if err := w.readStyles(ctx, parts[0]); err != nil {
			return nil, err
		}
	}
	// Some programs link to shared texts that they leave out.
	if parts := targetsOf(links, "sharedStrings"); len(parts) > 0 && a.parts[parts[0]] != nil {
		return w, w.readTexts(ctx, parts[0])
	}
	return w, nil
}

func (w *workbook) readTexts(ctx context.Context, part string) error {
	var text cellText
	return w.archive.walk(ctx, part, func(token xml.Token) error {
		text.visit(token)
		if end, ok := token.(xml.EndElement); ok && end.Name.Local == "si" {
			w.texts = append(w.texts, text.take())
		}
		if len(w.texts) > maxCellsRead {
			return errTooManyCells
		}
		return nil
	})
}
