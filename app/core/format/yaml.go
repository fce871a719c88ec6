package format

import (
	"errors"
	"fmt"
	"io"
	"math/big"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// yamlReader turns the library's nodes into values. Its own decoding would lose digits, key order and lines.
type yamlReader struct {
	builder
	// size is how many bytes have been read, counting each use of an alias.
	size int
}

// The library parses 1.2's syntax, but refuses a file that says so.
var versionDirective = regexp.MustCompile(`(?m)^%YAML 1\.2\b`)

func readYAML(b builder, text string) ([]document, error) {
	r, decoder := &yamlReader{builder: b}, yaml.NewDecoder(strings.NewReader(versionDirective.ReplaceAllString(text, "#")))
	var docs []document
	for {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return docs, nil
		} else if err != nil {
			return nil, explainYAML(err, text)
		}
		for _, node := range root.Content {
			doc, err := r.read(node, nil)
			if err != nil {
				return nil, err
			}
			if doc.value != nil {
				docs = append(docs, doc)
			}
		}
	}
}

func (r *yamlReader) read(node *yaml.Node, at problem.Path) (doc document, err error) {
	doc.lines = &lines{line: node.Line}
	switch r.size += 1 + len(node.Value); {
	case r.size > MaxBytes:
		err = fmt.Errorf("with its aliases expanded, %w", ErrTooLarge)
	case len(at) > value.MaxDepth:
		err = value.ErrTooDeep
	case node.Style&yaml.TaggedStyle != 0 && !coreTag.MatchString(node.Tag):
		err = fmt.Errorf("the tag %s is not supported; if this is text, quote it", node.Tag)
	case node.Kind == yaml.AliasNode:
		return r.read(node.Alias, at)
	case node.Kind == yaml.MappingNode:
		return r.readMapping(doc, node, at)
	case node.Kind == yaml.SequenceNode:
		return r.readSequence(doc, node, at)
	default:
		if strings.HasPrefix(node.LineComment, "#{{") {
			r.problems.Add(problem.Problem{File: r.file, Line: node.Line, Path: at, Warning: true,
				Message: "YAML drops the rest of this line from the # on, as a comment; put the value in quotes to keep it"})
		}
		doc.value = scalar(node)
		return doc, nil
	}
	return doc, syntaxError{node.Line, err}
}

func (r *yamlReader) readMapping(doc document, node *yaml.Node, at problem.Path) (document, error) {
	doc.value = value.NewObject()
	var merged []*yaml.Node
	for i := 0; i < len(node.Content); i += 2 {
		key, child := node.Content[i], node.Content[i+1]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		switch r.size += len(key.Value); {
		case key.Kind != yaml.ScalarNode:
			return doc, syntaxError{key.Line, errors.New(quotePlaceholders)}
		case key.Tag == "!!merge" && child.Kind == yaml.SequenceNode:
			merged = append(merged, child.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, child)
		default:
			member, err := r.read(child, at.Key(key.Value))
			if err != nil {
				return doc, err
			}
			r.add(doc, at, key.Value, key.Line, member)
		}
	}
	return doc, r.merge(doc, merged, at)
}

// merge fills in, from the objects after "<<", the keys that doc doesn't set itself.
func (r *yamlReader) merge(doc document, sources []*yaml.Node, at problem.Path) error {
	for _, node := range sources {
		source, err := r.read(node, at.Key("<<"))
		if err != nil {
			return err
		}
		from, ok := source.value.(*value.Object)
		if !ok {
			return syntaxError{node.Line, errors.New(`"<<" must be followed by an object or the alias of one`)}
		}
		for key, member := range from.All() {
			if child := source.lines.children[key]; doc.lines.children[key] == nil {
				r.add(doc, at, key, child.line, document{member, child})
			}
		}
	}
	return nil
}

func (r *yamlReader) readSequence(doc document, node *yaml.Node, at problem.Path) (document, error) {
	doc.value = []any{}
	for i, child := range node.Content {
		item, err := r.read(child, at.Index(i))
		if err != nil {
			return doc, err
		}
		doc.append(item)
	}
	return doc, nil
}

var (
	coreTag = regexp.MustCompile(`^!!(?:str|int|float|bool|null|map|seq)$`)
	// A number with a leading zero is a postcode or an id, and stays text.
	decimal = regexp.MustCompile(`^[-+]?(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?$`)
	radix   = regexp.MustCompile(`^0(?:x[\da-fA-F]{1,64}|o[0-7]{1,64})$`)
)

func scalar(node *yaml.Node) any {
	if node.Style != 0 && node.Tag == "!!str" {
		return node.Value
	}
	return plain(node.Value)
}

// plain resolves unquoted text by YAML 1.2's core schema, so yes, no and dates stay text.
func plain(text string) any {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nil
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return strings.EqualFold(text, "true")
	}
	if n, ok := value.ToNumber(text); ok && decimal.MatchString(text) {
		return n
	}
	if radix.MatchString(text) {
		n, _ := new(big.Int).SetString(text, 0)
		return value.Number(n.String())
	}
	return text
}
