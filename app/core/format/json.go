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

type jsonReader struct {
	builder
	decoder *jsontext.Decoder
	text    string
	// line is the line that the byte at offset is on.
	line, offset int
}

func readJSON(b builder, text string) ([]document, error) {
	// Editors allow comments and trailing commas. Blanking them keeps every line where it was.
	// That parser has no limit on depth, so it is spared a flood of brackets.
	if strings.Count(text, "[")+strings.Count(text, "{") < 100_000 {
		if standard, err := hujson.Standardize([]byte(text + "\n")); err == nil {
			text = string(standard)
		}
	}
	r := &jsonReader{builder: b, text: text, line: 1,
		decoder: jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))}
	var docs []document
	for {
		doc, err := r.read(nil)
		switch {
		case errors.Is(err, io.EOF):
			return docs, nil
		case err != nil:
			return nil, r.explain(err)
		}
		docs = append(docs, doc)
	}
}

func (r *jsonReader) explain(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return syntaxError{r.line, err}
	}
	offset := min(int(syntax.ByteOffset), len(r.text))
	return explainJSON(err, r.lineAt(offset), r.text[offset:])
}

func (r *jsonReader) lineAt(offset int) int {
	if offset > r.offset {
		r.line, r.offset = r.line+strings.Count(r.text[r.offset:offset], "\n"), offset
	}
	return r.line
}

func (r *jsonReader) token() (jsontext.Token, int, error) {
	token, err := r.decoder.ReadToken()
	return token, r.lineAt(int(r.decoder.InputOffset())), err
}

func (r *jsonReader) read(at problem.Path) (document, error) {
	token, line, err := r.token()
	doc := document{lines: &lines{line: line}}
	switch kind := token.Kind(); {
	case err != nil:
		return doc, err
	case kind != '{' && kind != '[':
		doc.value = value.Scalar(token)
		return doc, nil
	case len(at) >= value.MaxDepth:
		return doc, value.ErrTooDeep
	case kind == '{':
		err = r.readMembers(&doc, at)
	default:
		err = r.readItems(&doc, at)
	}
	if err == nil {
		_, _, err = r.token()
	}
	return doc, err
}

func (r *jsonReader) readMembers(doc *document, at problem.Path) error {
	doc.value = value.NewObject()
	for r.decoder.PeekKind() != '}' {
		token, line, err := r.token()
		if err != nil {
			return err
		}
		key := token.String()
		member, err := r.read(at.Key(key))
		if err != nil {
			return err
		}
		r.add(*doc, at, key, line, member)
	}
	return nil
}

func (r *jsonReader) readItems(doc *document, at problem.Path) error {
	doc.value = []any{}
	for i := 0; r.decoder.PeekKind() != ']'; i++ {
		item, err := r.read(at.Index(i))
		if err != nil {
			return err
		}
		doc.append(item)
	}
	return nil
}
