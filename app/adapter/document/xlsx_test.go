package document

import (
	"bytes"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"

	"millrace/app/adapter/document/documenttest"
	"millrace/app/core/value"
)

func encodeRows(rows [][]any) string {
	list := make([]any, len(rows))
	for i, row := range rows {
		list[i] = row
	}
	return string(value.Encode(list))
}

// sheetOf returns a sheet's rows as JSON, or else the error.
func sheetOf(t *testing.T, content, sheet string) string {
	t.Helper()
	d, err := open(t.Context(), "a.xlsx", content)
	must(t, err)
	rows, err := d.Rows(t.Context(), sheet)
	if err != nil {
		return err.Error()
	}
	return encodeRows(rows)
}

func expectSheet(t *testing.T, content, sheet, want string) {
	t.Helper()
	if got := sheetOf(t, content, sheet); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func saved(t *testing.T, book *excelize.File) string {
	t.Helper()
	content, err := book.WriteToBuffer()
	must(t, err)
	return content.String()
}

func TestCellsKeepTheirTypes(t *testing.T) {
	content := documenttest.XLSX(`
		<row><c t="s"><v>0</v></c><c r="C1" t="inlineStr"><is><t>007</t></is></c><c s="1"/></row>
		<row/>
		<row><c><v>1.1000000000000001</v></c><c><v>9007199254740993</v></c><c><v>1.5E+3</v></c><c t="b"><v>0</v></c></row>
		<row><c><f>1+1</f><v>2</v></c><c t="str"><f>""</f><v/></c><c t="e"><f>1/0</f><v>#DIV/0!</v></c></row>`,
		"<si><r><t>Ry</t></r><r><t>e_x000D_</t></r><rPh><t>guide</t></rPh></si>")
	expectSheet(t, content, "", `[["Rye\r",null,"007"],[],[1.1,9007199254740993,1500,false],[2,"","#DIV/0!"]]`)
}

func TestDatesBecomeISOText(t *testing.T) {
	tests := []struct {
		builtIn     int
		code        string
		stored      string
		isBased1904 bool
		want        string
	}{
		{builtIn: 14, stored: "46418", want: `"2027-01-31"`},
		{builtIn: 14, stored: "44956", isBased1904: true, want: `"2027-01-31"`},
		{builtIn: 14, stored: "46418.5", want: `"2027-01-31T12:00:00"`},
		{builtIn: 14, stored: "1", want: `"1900-01-01"`},
		{builtIn: 14, stored: "-1", want: `-1`},
		{builtIn: 22, stored: "46418.999999999", want: `"2027-02-01T00:00:00"`},
		{builtIn: 20, stored: "0.35416666666666669", want: `"08:30:00"`},
		{builtIn: 10, stored: "0.25", want: `0.25`},
		{code: `[$-407]d\.\ mmmm\ yyyy;@`, stored: "46418", want: `"2027-01-31"`},
		{code: "hh:mm:ss.000", stored: "0.500005787037", want: `"12:00:00.5"`},
		{code: "[h]:mm", stored: "1.5", want: `"36:00:00"`},
		{code: `General" days";[Red]General`, stored: "3", want: `3`},
		{code: "0.00 USD", stored: "3", want: `3`},
	}
	for _, test := range tests {
		book := excelize.NewFile()
		must(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &test.isBased1904}))
		format := &excelize.Style{NumFmt: test.builtIn}
		if test.code != "" {
			format.CustomNumFmt = &test.code
		}
		style, err := book.NewStyle(format)
		must(t, err)
		must(t, book.SetCellDefault(sheetName, "A1", test.stored))
		must(t, book.SetCellStyle(sheetName, "A1", "A1", style))
		expectSheet(t, saved(t, book), "", "[["+test.want+"]]")
	}
}

func TestTheSheetIsTheFirstThatShowsSomething(t *testing.T) {
	book := excelize.NewFile()
	for _, name := range []string{"Hidden", "Stock", "Prices"} {
		index, err := book.NewSheet(name)
		must(t, err)
		book.SetActiveSheet(index)
		must(t, book.SetCellStr(name, "A1", "in "+name))
	}
	must(t, book.SetSheetVisible("Hidden", false))
	content := saved(t, book)

	expectSheet(t, content, "", `[["in Stock"]]`)
	expectSheet(t, content, "hidden", `[["in Hidden"]]`)
	expectSheet(t, content, "Rye", `the file "a.xlsx" has no sheet "Rye"; its sheets are "Sheet1", "Hidden", "Stock", "Prices"`)
	expectText(t, "a.xlsx", content, "# Stock\nin Stock\n\n# Prices\nin Prices\n")

	must(t, book.SetCellStr("Prices", "B1", "euros"))
	if got := sheetOf(t, saved(t, book), ""); !strings.Contains(got, `"Stock", and a table in "Prices"`) {
		t.Errorf("a sheet that may be a cover gave %s", got)
	}
}

func TestWhatIsWrittenIsNoFormulaAndKeepsItsDigits(t *testing.T) {
	const cells = `["=1+1", 9007199254740993, 4006381333931, 0.30000000000000004, 0.12345678901234567891, 1e999, [1]]`
	row, _ := value.JSON(cells).Value()
	content, err := WriteXLSX(t.Context(), [][]any{row.([]any)})
	must(t, err)
	expectSheet(t, string(content), "",
		`[["=1+1","9007199254740993",4006381333931,0.30000000000000004,"0.12345678901234567891","1e999","[1]"]]`)

	book, err := excelize.OpenReader(bytes.NewReader(content))
	must(t, err)
	if formula, err := book.GetCellFormula(sheetName, "A1"); formula != "" || err != nil {
		t.Errorf("got the formula %q and %v", formula, err)
	}
}

func TestWhatACellCannotHoldIsRefused(t *testing.T) {
	for text, words := range map[string]string{strings.Repeat("x", 40_000): "32767 characters", "a\x1b": "U+001B"} {
		_, err := WriteXLSX(t.Context(), [][]any{{nil, text}})
		if err == nil || !strings.Contains(err.Error(), words) || !strings.Contains(err.Error(), "B1") {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

func TestRowsSurviveAWorkbook(t *testing.T) {
	cell := rapid.OneOf(
		rapid.StringMatching(`([=+@ \t\r\n<&"'0-9a-zé😀]|_x000D_ |_x005F_ ){0,8}`).AsAny(),
		rapid.Bool().AsAny(),
		rapid.Map(rapid.StringMatching(`-?[1-9]\d{0,8}(\.\d{0,5}[1-9])?`), func(s string) any { return value.Number(s) }),
	)
	rapid.Check(t, func(r *rapid.T) {
		rows := rapid.SliceOfN(rapid.SliceOfN(cell, 1, 4), 0, 4).Draw(r, "rows")
		content, err := WriteXLSX(t.Context(), rows)
		if err != nil {
			r.Fatal(err)
		}
		if got, want := sheetOf(t, string(content), ""), encodeRows(rows); got != want {
			r.Fatalf("got  %s\nwant %s", got, want)
		}
	})
}
