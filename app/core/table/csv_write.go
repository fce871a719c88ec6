package table

import (
	"strings"
	"unicode"

	"millrace/app/core/value"
)

// ToCSV writes what Rows takes, with commas and line feeds. A text that a spreadsheet would run as a formula
// gets an apostrophe before it, which FromCSV takes off again.
func ToCSV(rows any) (string, error) {
	all, err := Rows(rows)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	for _, row := range all {
		for i, cell := range row {
			if i > 0 {
				out.WriteByte(',')
			}
			out.WriteString(csvCell(cell))
		}
		out.WriteByte('\n')
	}
	return out.String(), nil
}

// csvCell also quotes a text that has any of the other separators, which csv.Writer can't be made to do.
// A reader that has to guess the separator could otherwise split it.
func csvCell(cell any) string {
	text, isText := cell.(string)
	if !isText {
		return value.Text(cell)
	}
	if looksLikeFormula(text) {
		text = "'" + text
	}
	if strings.ContainsAny(text, separators+"\"\r\n") || text != strings.TrimSpace(text) {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

// looksLikeFormula looks past apostrophes, so that a text which has one of its own is read back with it.
func looksLikeFormula(text string) bool {
	text = strings.TrimLeftFunc(text, func(r rune) bool { return r == '\'' || unicode.IsSpace(r) })
	if !strings.HasPrefix(text, "-") {
		return text != "" && strings.ContainsAny(text[:1], "=+@")
	}
	_, isNumber := value.ParseTyped(text)
	_, _, isEitherNumber := value.TwoReadings(text)
	return !isNumber && !isEitherNumber
}

// withoutFormulaMark takes off the apostrophe that csvCell puts before a formula.
func withoutFormulaMark(text string) string {
	if rest, isMarked := strings.CutPrefix(text, "'"); isMarked && looksLikeFormula(rest) {
		return rest
	}
	return text
}
