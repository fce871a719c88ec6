package table

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"millrace/app/core/value"
)

const (
	// separators are those that a file may have without saying so. Of two that fit equally well, the earlier is taken.
	separators = "\t;,|"
	// noSeparator is a control character, which reads a file of one column.
	noSeparator = '\x1f'
)

// separatorLine is how Excel is told a file's separator.
var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([^"\n\x00\x{FFFD}])"?[,;\t]*(?m:$)`)

// FromCSV reads a table as Objects does, in whichever separator it has. Every cell is text.
func FromCSV(text string) ([]any, error) {
	text = strings.TrimPrefix(text, "\uFEFF")
	text = strings.TrimSuffix(text, "\x1a") // DOS programs end a file with this.
	text = strings.ReplaceAll(text, "\r\n", "\n")
	text = strings.ReplaceAll(text, "\r", "\n")
	text = withoutFence(text)

	var separator rune
	if match := separatorLine.FindStringSubmatch(text); match != nil {
		separator, _ = utf8.DecodeRuneInString(match[1])
		text = text[len(match[0]):]
	} else {
		separator = findSeparator(text)
	}
	file, err := readRecords(text, dialect{separator: separator}, maxCells)
	if err != nil {
		return nil, err
	}
	if len(file.rows) == 0 {
		return []any{}, nil
	}
	header := findHeader(file.rows)
	if isSpacedOut(file, header) {
		file, err = readRecords(text, dialect{separator: separator, trimsCells: true}, maxCells)
		if err != nil {
			return nil, err
		}
		header = findHeader(file.rows)
	}
	if err := checkWidths(file, header); err != nil {
		return nil, err
	}
	return objects(file.rows[header:], "")
}

// withoutFence takes off the Markdown fence that a model puts around a table. The lines keep their numbers.
func withoutFence(text string) string {
	inner, isClosed := strings.CutSuffix(strings.TrimRight(text, " \n"), "\n```")
	start := strings.IndexByte(inner, '\n')
	if !isClosed || start < 0 || !strings.HasPrefix(inner, "```") {
		return text
	}
	return inner[start:]
}

// isSpacedOut reports whether the header has spaces around its separators, which are then no part of any cell.
func isSpacedOut(file records, header int) bool {
	start := file.offsets[header]
	line, _, _ := strings.Cut(file.text[start:], "\n")
	separator := string(file.separator)
	line = strings.TrimRight(line, separator+" ")
	count := strings.Count(line, separator)
	return count > 0 && strings.Count(line, separator+" ") == count
}

// checkWidths refuses a row that is longer than the header. It most likely has a separator inside a cell,
// and the cells after that one would be given to the wrong columns.
func checkWidths(file records, header int) error {
	width := len(file.rows[header])
	for i := header + 1; i < len(file.rows); i++ {
		if n := extent(file.rows[i]); n > width {
			const message = "line %d has %d cells, but the header in line %d has %d; " +
				"put quotes around a cell that contains %q, or give every column a name"
			return fmt.Errorf(message, file.lineAt(file.offsets[i]), n, file.lineAt(file.offsets[header]), width,
				string(file.separator))
		}
	}
	return nil
}

// findSeparator returns the separator under which most of the first rows are as long as the header.
func findSeparator(text string) rune {
	const sampleBytes = 256 << 10
	sample := value.Shorten(text, sampleBytes)
	best, bestScore := noSeparator, 0
	for _, separator := range separators {
		if !strings.ContainsRune(sample, separator) {
			continue
		}
		// The rows before an error are enough to go by, and the sample may well end inside a quote.
		file, _ := readRecords(sample, dialect{separator: separator}, sampleRows)
		if score := fit(file.rows); score > bestScore {
			best, bestScore = separator, score
		}
	}
	return best
}

// fit scores the rows that a separator gives. It is 0 if they are rather a single column.
func fit(rows [][]any) int {
	if len(rows) == 0 {
		return 0
	}
	rows = rows[findHeader(rows):]
	width := len(rows[0])
	if width < 2 {
		return 0
	}
	score := 0
	for _, row := range rows {
		switch {
		case len(row) == width:
			score += 2
		case len(row) > 1:
			score++
		}
	}
	return score
}
