package format

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// MaxBytes bounds a file, and what its YAML aliases expand to.
const MaxBytes = 2 << 20

// ErrTooLarge refuses a file past MaxBytes.
var ErrTooLarge = fmt.Errorf("the definition is larger than the limit of %d MiB; split it, or move its data into inputs", MaxBytes>>20)

// document is a value and the lines that its parts came from.
type document struct {
	value any
	lines *lines
}

// lines mirrors a value's shape.
type lines struct {
	line     int
	children map[string]*lines
	// origin is where the value stands in its file, if it has been moved from there into a native spec.
	origin problem.Path
	moved  bool
}

func (l *lines) set(key string, child *lines) {
	if l.children == nil {
		l.children = map[string]*lines{}
	}
	l.children[key] = child
}

// at follows as much of path as the document has.
func (l *lines) at(path problem.Path) *lines {
	for _, key := range path {
		child, ok := l.children[key]
		if !ok {
			break
		}
		l = child
	}
	return l
}

// original is the path, in the file, of what a native spec has at path.
func (l *lines) original(path problem.Path) problem.Path {
	var at problem.Path
	for i, key := range path {
		child, ok := l.children[key]
		if !ok {
			return at.Key(path[i:]...)
		}
		if l, at = child, at.Key(key); l.moved {
			at = l.origin
		}
	}
	return at
}

func (d document) locate(file string, format Format, found, into *problem.List) {
	for _, p := range found.All() {
		p.File, p.Line, p.Path, p.Message = file, d.lines.at(p.Path).line, d.lines.original(p.Path), wording[format].Replace(p.Message)
		into.Add(p)
	}
}

// builder is what the JSON and the YAML reader share.
type builder struct {
	file     string
	problems *problem.List
}

// add puts a member into an object. A repeated key is reported and reading goes on.
func (b builder) add(object document, at problem.Path, key string, line int, member document) {
	if first, twice := object.lines.children[key]; twice {
		b.problems.Add(problem.Problem{File: b.file, Line: line, Path: at.Key(key),
			Message: fmt.Sprintf("the key %q is already on line %d; remove one", value.Shorten(key, 80), first.line)})
		return
	}
	object.value.(*value.Object).Set(key, member.value)
	object.lines.set(key, &lines{line: line, children: member.lines.children})
}

func (d *document) append(item document) {
	d.lines.set(strconv.Itoa(len(d.value.([]any))), item.lines)
	d.value = append(d.value.([]any), item.value)
}

var (
	startsAsJSON = regexp.MustCompile(`^(?:\s|//.*|/\*(?s:.*?)\*/)*(?:\[\s*)?\{[\s\x{a0}]*(?:["“}/]|$)`)
	newlines     = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// readDocuments returns one document per resource. A list at the top holds several.
func readDocuments(file File, problems *problem.List) []document {
	parsed, err := parse(builder{file.Name, problems}, file.Data)
	if err == nil && len(parsed) == 0 {
		err = errors.New("the file is empty; write a workflow in JSON or YAML")
	}
	if err != nil {
		where, _ := errors.AsType[syntaxError](err)
		problems.Add(problem.Problem{File: file.Name, Line: where.line, Message: err.Error()})
		return nil
	}
	var docs []document
	for _, doc := range parsed {
		list, several := doc.value.([]any)
		if !several || len(list) == 0 {
			docs = append(docs, doc)
		}
		for i, item := range list {
			docs = append(docs, document{item, doc.lines.at(problem.Path{}.Index(i))})
		}
	}
	return docs
}

// Text decodes a file, whose byte-order mark may say that it isn't UTF-8.
func Text(data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", err
	}
	number := 1
	for line := range bytes.Lines(data) {
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return "", syntaxError{number, errors.New("this line is not UTF-8 text; save the file as UTF-8")}
		}
		number++
	}
	return newlines.Replace(string(data)), nil
}

func parse(b builder, data []byte) ([]document, error) {
	if len(data) > MaxBytes {
		return nil, ErrTooLarge
	}
	text, err := Text(data)
	if err != nil {
		return nil, err
	}
	if startsAsJSON.MatchString(text) {
		return readJSON(b, text)
	}
	return readYAML(b, text)
}
