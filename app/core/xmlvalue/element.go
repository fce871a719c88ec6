package xmlvalue

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"

	"millrace/app/core/value"
)

// maxNodes bounds the memory that a document takes. It counts elements, attributes and pieces of text.
const maxNodes = 2_000_000

var (
	errEntities = errors.New("the XML declares entities of its own, which are never expanded; " +
		"remove its DOCTYPE, and write their text in place")
	errTooDeep  = fmt.Errorf("the XML is nested too deeply: the limit is %d levels", value.MaxDepth)
	errTooLarge = fmt.Errorf("the XML has more than %d million parts; split it into smaller documents", maxNodes/1_000_000)
)

// Element is an element of a document. In its name and those of its attributes, Space is the prefix as it is written.
type Element struct {
	xml.StartElement
	// Content holds each string and *Element inside it, in order.
	Content []any
}

// Children yields the elements directly inside e.
func (e *Element) Children() iter.Seq[*Element] {
	return func(yield func(*Element) bool) {
		for _, part := range e.Content {
			if child, ok := part.(*Element); ok && !yield(child) {
				return
			}
		}
	}
}

// Text returns the text directly inside e, without the white space around it.
func (e *Element) Text() string {
	var text strings.Builder
	for _, part := range e.Content {
		if piece, ok := part.(string); ok {
			text.WriteString(piece)
		}
	}
	return strings.TrimSpace(text.String())
}

// declaration is left out before parsing. The text has been decoded already, whichever charset it names.
var declaration = regexp.MustCompile(`^\s*<\?xml\s[^>]*>`)

// ReadForgiving returns the root of a document that may have the faults which are common in feeds:
// a bare ampersand, control characters, tags of HTML that are left open, and text around the root.
func ReadForgiving(text string) (*Element, error) {
	text = strings.Map(func(r rune) rune {
		if r < ' ' && !strings.ContainsRune("\t\r\n", r) {
			return ' '
		}
		return r
	}, text)
	return read(text, false)
}

func read(text string, strict bool) (*Element, error) {
	text = strings.TrimPrefix(text, "\uFEFF")
	head := declaration.FindString(text)
	text = strings.Repeat("\n", strings.Count(head, "\n")) + text[len(head):]

	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.Strict = strict
	decoder.Entity = xml.HTMLEntity
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	b := builder{decoder: decoder}
	for strict || b.root == nil || len(b.open) > 0 {
		// RawToken keeps prefixes, and leaves it to the builder to pair the tags.
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			break
		}
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			return nil, b.invalid("%s", value.Shorten(syntax.Msg, 200))
		}
		if err != nil {
			return nil, b.invalid("%s", err)
		}
		if err := b.add(token); err != nil {
			return nil, err
		}
	}
	if len(b.open) > 0 {
		return nil, b.invalid("it ends before <%s> is closed", shortName(b.open[len(b.open)-1].Name))
	}
	if b.root == nil {
		return nil, errors.New("the text is not XML: it has no element")
	}
	return b.root, nil
}

// builder makes a tree of a decoder's tokens.
type builder struct {
	decoder *xml.Decoder
	root    *Element
	// open has the elements that aren't closed yet, with the innermost last.
	open  []*Element
	nodes int
}

func (b *builder) invalid(format string, args ...any) error {
	line, _ := b.decoder.InputPos()
	return fmt.Errorf("the XML is not valid in line %d: %s", line, fmt.Sprintf(format, args...))
}

func (b *builder) add(token xml.Token) error {
	if b.nodes > maxNodes {
		return errTooLarge
	}
	switch token := token.(type) {
	case xml.StartElement:
		return b.start(token)
	case xml.EndElement:
		return b.end(token.Name)
	case xml.CharData:
		if len(b.open) > 0 {
			b.addContent(string(token))
		} else if b.decoder.Strict && len(bytes.TrimSpace(token)) > 0 {
			return b.invalid("there is text outside the root element")
		}
	case xml.Directive:
		if bytes.Contains(token, []byte("<!ENTITY")) {
			return errEntities
		}
	}
	return nil
}

func (b *builder) addContent(part any) {
	parent := b.open[len(b.open)-1]
	parent.Content = append(parent.Content, part)
	b.nodes++
}

// voidTags are the tags of HTML that are common in feeds, and have no end tag.
var voidTags = []string{"br", "hr", "img"}

func (b *builder) start(tag xml.StartElement) error {
	element := &Element{StartElement: tag}
	b.nodes += len(tag.Attr)
	switch {
	case len(b.open) == value.MaxDepth:
		return errTooDeep
	case len(b.open) > 0:
		b.addContent(element)
	case b.root != nil:
		return b.invalid("<%s> is a second root element", shortName(tag.Name))
	default:
		b.root = element
	}
	if b.decoder.Strict || !slices.Contains(voidTags, tag.Name.Local) {
		b.open = append(b.open, element)
	}
	return nil
}

func (b *builder) end(name xml.Name) error {
	for i, element := range slices.Backward(b.open) {
		if element.Name == name {
			b.open = b.open[:i]
			return nil
		}
		if b.decoder.Strict {
			return b.invalid("<%s> is closed by </%s>", shortName(element.Name), shortName(name))
		}
	}
	if b.decoder.Strict {
		return b.invalid("</%s> closes nothing", shortName(name))
	}
	return nil
}

func fullName(name xml.Name) string {
	if name.Space == "" {
		return name.Local
	}
	return name.Space + ":" + name.Local
}

func shortName(name xml.Name) string { return value.Shorten(fullName(name), 80) }
