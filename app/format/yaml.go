package format

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"millrace/app/problem"
	"millrace/app/value"
)

// yamlReader turns the library's syntax tree into values. The library's own
// decoder would lose digits, key order and lines.
type yamlReader struct {
	builder
	anchors map[string]anchor
	// size is how many bytes have been read, counting each use of an alias.
	size int
}

type anchor struct {
	document
	size int
}

func readYAML(b builder, text string) ([]document, error) {
	parts, err := scanYAML(text)
	if err != nil {
		return nil, err
	}
	r := &yamlReader{builder: b, anchors: map[string]anchor{}}
	var docs []document
	for _, tokens := range parts {
		file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
		if err != nil {
			return nil, explainYAML(err)
		}
		for _, parsed := range file.Docs {
			doc, err := r.read(parsed.Body, nil)
			if err != nil {
				return nil, err
			}
			if doc.value != nil {
				docs = append(docs, doc)
			}
		}
	}
	return docs, nil
}

func explainYAML(err error) error {
	cause, ok := errors.AsType[yaml.Error](err)
	if !ok || cause.GetToken() == nil {
		return fmt.Errorf("this is not valid YAML: %w", err)
	}
	return invalidYAML(cause.GetToken(), cause.GetMessage())
}

func invalidYAML(at *token.Token, cause string) error {
	return syntaxError{at.Position.Line, fmt.Errorf(`this is not valid YAML: %s. Indent with spaces, line up keys of one level, and quote text that holds ": " or " #"`, cause)}
}

func (r *yamlReader) read(node ast.Node, at problem.Path) (document, error) {
	if node == nil {
		return document{lines: &lines{}}, nil
	}
	doc := document{lines: &lines{line: node.GetToken().Position.Line}}
	if r.size += 1 + len(node.GetToken().Value); r.size > MaxBytes {
		return doc, syntaxError{doc.lines.line, fmt.Errorf("with its aliases expanded, %w", ErrTooLarge)}
	}
	if len(at) > value.MaxDepth {
		return doc, syntaxError{doc.lines.line, value.ErrTooDeep}
	}
	switch node := node.(type) {
	case *ast.MappingNode:
		return r.readMapping(doc, node.Values, at)
	case *ast.MappingValueNode:
		return r.readMapping(doc, []*ast.MappingValueNode{node}, at)
	case *ast.SequenceNode:
		return r.readSequence(doc, node, at)
	case *ast.AnchorNode:
		return r.readAnchor(node, at)
	case *ast.AliasNode:
		return r.readAlias(node, at)
	case *ast.TagNode:
		return r.readTagged(node, at)
	case *ast.MappingKeyNode:
		return r.read(node.Value, at)
	case *ast.LiteralNode:
		doc.value, r.size = node.Value.Value, r.size+len(node.Value.Value)
	case *ast.NullNode:
	default:
		doc.value = scalar(node.GetToken())
	}
	return doc, nil
}

func (r *yamlReader) readMapping(doc document, entries []*ast.MappingValueNode, at problem.Path) (document, error) {
	doc.value = value.NewObject()
	var merged []document
	for _, entry := range entries {
		key, err := r.readKey(entry.Key, at)
		if err != nil {
			return doc, err
		}
		member, err := r.read(entry.Value, at.Key(key))
		if err != nil {
			return doc, err
		}
		if entry.Key.IsMergeKey() {
			merged = append(merged, member)
		} else {
			r.add(doc, at, key, entry.Key.GetToken().Position.Line, member)
		}
	}
	return doc, r.merge(doc, merged, at)
}

func (r *yamlReader) readKey(node ast.MapKeyNode, at problem.Path) (string, error) {
	key, err := r.read(node, at)
	switch text := key.value.(type) {
	case []any, *value.Object:
		return "", syntaxError{key.lines.line, errors.New("a key must be text")}
	case string:
		return text, err
	default:
		return node.GetToken().Value, err
	}
}

// merge fills in, from the objects after "<<", the keys that doc doesn't set itself.
func (r *yamlReader) merge(doc document, sources []document, at problem.Path) error {
	for _, source := range sources {
		switch from := source.value.(type) {
		case *value.Object:
			for key, member := range from.Without(doc.value.(*value.Object).Keys()...).All() {
				child := source.lines.children[key]
				r.add(doc, at, key, child.line, document{member, child})
			}
		case []any:
			for i, item := range from {
				if err := r.merge(doc, []document{{item, source.lines.at(problem.Path{}.Index(i))}}, at); err != nil {
					return err
				}
			}
		default:
			return syntaxError{source.lines.line, errors.New(`"<<" must be followed by an object or the alias of one`)}
		}
	}
	return nil
}

func (r *yamlReader) readSequence(doc document, node *ast.SequenceNode, at problem.Path) (document, error) {
	doc.value = []any{}
	for i, child := range node.Values {
		item, err := r.read(child, at.Index(i))
		if err != nil {
			return doc, err
		}
		doc.append(item)
	}
	return doc, nil
}

func (r *yamlReader) readAnchor(node *ast.AnchorNode, at problem.Path) (document, error) {
	before := r.size
	doc, err := r.read(node.Value, at)
	r.anchors[node.Name.GetToken().Value] = anchor{doc, r.size - before}
	return doc, err
}

func (r *yamlReader) readAlias(node *ast.AliasNode, at problem.Path) (document, error) {
	name, line := node.Value.GetToken().Value, node.GetToken().Position.Line
	target, ok := r.anchors[name]
	if !ok {
		return document{}, syntaxError{line, fmt.Errorf("*%s has no anchor &%s above it; if this is text, quote it", name, name)}
	}
	if r.size += target.size; r.size > MaxBytes {
		return document{}, syntaxError{line, fmt.Errorf("with its aliases expanded, %w", ErrTooLarge)}
	}
	if len(at)+target.lines.depth() > value.MaxDepth {
		return document{}, syntaxError{line, value.ErrTooDeep}
	}
	return target.document, nil
}

func (l *lines) depth() (deepest int) {
	for _, child := range l.children {
		deepest = max(deepest, 1+child.depth())
	}
	return deepest
}

func (r *yamlReader) readTagged(node *ast.TagNode, at problem.Path) (document, error) {
	doc, err := r.read(node.Value, at)
	switch tag := node.Start.Value; tag {
	case "!!str":
		if _, isText := doc.value.(string); !isText && node.Value != nil {
			doc.value = node.Value.GetToken().Value
		}
	case "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq":
	default:
		err = syntaxError{node.Start.Position.Line, fmt.Errorf("the tag %s is not supported; if this is text, quote it", tag)}
	}
	return doc, err
}

var (
	// A number with a leading zero is a postcode or an id, and stays text.
	decimal = regexp.MustCompile(`^[-+]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?$`)
	radix   = regexp.MustCompile(`^0(?:x[\da-fA-F]{1,64}|o[0-7]{1,64})$`)
)

// scalar resolves by YAML 1.2's core schema, so yes, no and dates stay text.
func scalar(t *token.Token) any {
	if t.Type == token.SingleQuoteType || t.Type == token.DoubleQuoteType {
		return t.Value
	}
	switch t.Value {
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return strings.EqualFold(t.Value, "true")
	}
	if n, ok := value.ToNumber(t.Value); ok && decimal.MatchString(t.Value) {
		return n
	}
	if radix.MatchString(t.Value) {
		n, _ := new(big.Int).SetString(t.Value, 0)
		return value.Number(n.String())
	}
	return t.Value
}
