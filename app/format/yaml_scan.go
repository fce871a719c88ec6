package format

import (
	"errors"

	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"

	"millrace/app/value"
)

// scanYAML splits text into the tokens of each document. It refuses deep
// nesting here, because the parser's memory grows with the square of the depth.
func scanYAML(text string) ([]token.Tokens, error) {
	docs := []token.Tokens{nil}
	brackets, dashes, directive := 0, 0, false
	for _, t := range lexer.Tokenize(text) {
		switch t.Type {
		case token.InvalidType:
			return nil, invalidYAML(t, t.Error)
		case token.DirectiveType:
			directive = true
		case token.DocumentHeaderType, token.DocumentEndType:
			docs, directive = append(docs, nil), false
			continue
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		case token.SequenceEntryType, token.MappingKeyType:
			dashes++
		}
		if t.Next != nil && t.Next.Position.Line != t.Position.Line {
			dashes = 0
		}
		if brackets+dashes > value.MaxDepth {
			return nil, syntaxError{t.Position.Line, value.ErrTooDeep}
		}
		if t.Type == token.MappingStartType && t.NextType() == token.MappingStartType {
			return nil, syntaxError{t.Position.Line, errors.New(`YAML reads a value that starts with {{ as an object; put it in quotes, as in "{{ inputs.name }}"`)}
		}
		if !directive {
			docs[len(docs)-1] = append(docs[len(docs)-1], t)
		}
	}
	return docs, nil
}
