package format

import (
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// jsonReader turns a JSON text into documents.
type jsonReader struct {
	builder
	decoder *jsontext.Decoder
	text    string
	// line is the line that the byte at offset is on.
	line, offset int
}

// readJSON returns a document for each value at the top of a text.
func readJSON(b builder, text string) ([]document, error) {
	text = standardizeJSON(text)
	options := []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	r := &jsonReader{builder: b, decoder: jsontext.NewDecoder(strings.NewReader(text), options...), text: text, line: 1}
	var docs []document
	for {
		doc, err := r.read(nil)
		if errors.Is(err, io.EOF) {
			return docs, nil
		}
		if err != nil {
			return nil, r.explain(err)
		}
		docs = append(docs, doc)
	}
}

// standardizeJSON blanks out the comments and trailing commas that editors allow, and keeps every line where it was.
// It returns a text that it can't parse unchanged, for the reader to report.
func standardizeJSON(text string) string {
	// hujson has no limit on depth, so a text with this many brackets could exhaust the stack.
	const maxBrackets = 100_000
	if strings.Count(text, "[")+strings.Count(text, "{") >= maxBrackets {
		return text
	}
	standard, err := hujson.Standardize([]byte(text + "\n"))
	if err != nil {
		return text
	}
	return string(standard)
}

func (r *jsonReader) explain(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return errorOnLine(r.line, err)
	}
	offset := min(int(syntax.ByteOffset), len(r.text))
	return explainJSON(err, r.advanceTo(offset), r.text[offset:])
}

// advanceTo counts the lines up to an offset, and returns the line that it is on. It never goes back.
func (r *jsonReader) advanceTo(offset int) int {
	if offset > r.offset {
		r.line += strings.Count(r.text[r.offset:offset], "\n")
		r.offset = offset
	}
	return r.line
}

func (r *jsonReader) readToken() (token jsontext.Token, line int, err error) {
	token, err = r.decoder.ReadToken()
	return token, r.advanceTo(int(r.decoder.InputOffset())), err
}

// read reads the next value, which stands at the given path.
func (r *jsonReader) read(at problem.Path) (document, error) {
	token, line, err := r.readToken()
	if err != nil {
		return document{}, err
	}
	kind := token.Kind()
	switch {
	case kind != '{' && kind != '[':
		return document{value: value.Scalar(token), lines: &lineTree{line: line}}, nil
	case len(at) >= value.MaxDepth:
		return document{}, value.ErrTooDeep
	case kind == '{':
		return r.readObject(line, at)
	default:
		return r.readList(line, at)
	}
}

// readObject reads an object's members and its closing brace.
func (r *jsonReader) readObject(line int, at problem.Path) (document, error) {
	doc := document{value: value.NewObject(), lines: &lineTree{line: line}}
	for r.decoder.PeekKind() != '}' {
		token, keyLine, err := r.readToken()
		if err != nil {
			return document{}, err
		}
		key := token.String()
		member, err := r.read(at.Key(key))
		if err != nil {
			return document{}, err
		}
		r.addMember(doc, at, key, keyLine, member)
	}
	_, _, err := r.readToken()
	return doc, err
}

// readList reads a list's items and its closing bracket.
func (r *jsonReader) readList(line int, at problem.Path) (document, error) {
	doc := document{value: []any{}, lines: &lineTree{line: line}}
	for i := 0; r.decoder.PeekKind() != ']'; i++ {
		item, err := r.read(at.Index(i))
		if err != nil {
			return document{}, err
		}
		doc.append(item)
	}
	_, _, err := r.readToken()
	return doc, err
}
