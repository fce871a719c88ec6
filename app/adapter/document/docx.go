package document

import (
	"bytes"
	"context"
	"encoding/xml"
	"slices"
	"strings"

	"millrace/app/core/value"
)

// docxText returns a document's headers, body, notes and footers, with its tracked changes accepted.
func docxText(ctx context.Context, a *archive) (string, error) {
	links, err := a.linksOf(ctx, a.mainPart)
	if err != nil {
		return "", err
	}
	parts := slices.Concat(targetsOf(links, "header"), []string{a.mainPart},
		targetsOf(links, "footnotes"), targetsOf(links, "endnotes"), targetsOf(links, "footer"))

	var texts []string
	isListed := map[string]bool{"": true} // Each section may repeat a header.
	room := value.MaxBytes
	for _, part := range parts {
		reader := docxReader{room: room}
		if err := a.walk(ctx, part, reader.visit); err != nil {
			return "", err
		}
		text := strings.TrimSpace(string(reader.text))
		if !isListed[text] {
			isListed[text] = true
			texts = append(texts, text)
			room -= len(text)
		}
	}
	if len(texts) == 0 {
		return "", errNoText
	}
	return strings.Join(texts, "\n\n"), nil
}

// docxReader collects the text of one part. A paragraph becomes a line, and so does a table's row, with tabs between its cells.
type docxReader struct {
	text []byte
	room int

	inText bool
	// cells counts the open cells, and skipped the open elements whose content is left out.
	cells, skipped int
}

// docxSkipped lists the elements that hold deleted text, a second copy of a text box, or the positions of tabs.
var docxSkipped = []string{"del", "moveFrom", "Fallback", "tabs"}

// docxCharacters has the elements that stand for a character.
var docxCharacters = map[string]string{"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}

func (r *docxReader) visit(token xml.Token) error {
	switch token := token.(type) {
	case xml.StartElement:
		r.start(token.Name.Local)
	case xml.EndElement:
		r.end(token.Name.Local)
	case xml.CharData:
		if r.inText {
			r.text = append(r.text, token...)
		}
	}
	if len(r.text) > r.room {
		return errTooMuchText
	}
	return nil
}

func (r *docxReader) start(name string) {
	switch {
	case r.skipped > 0 || slices.Contains(docxSkipped, name):
		r.skipped++
	case name == "t":
		r.inText = true
	case name == "tc":
		r.cells++
	case r.cells > 0 && name != "noBreakHyphen" && docxCharacters[name] != "":
		r.text = append(r.text, ' ')
	default:
		r.text = append(r.text, docxCharacters[name]...)
	}
}

func (r *docxReader) end(name string) {
	switch {
	case r.skipped > 0:
		r.skipped--
	case name == "t":
		r.inText = false
	case name == "p" && r.cells > 0:
		r.text = append(r.text, ' ')
	case name == "p":
		r.text = append(r.text, '\n')
	case name == "tc":
		r.cells--
		r.text = append(bytes.TrimRight(r.text, " "), '\t')
	case name == "tr":
		r.text = append(bytes.TrimSuffix(r.text, []byte("\t")), '\n')
	}
}
