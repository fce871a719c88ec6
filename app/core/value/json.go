package value

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// JSON is an encoded value, as it is stored and sent. Empty means that there is none.
type JSON string

// ErrTooDeep refuses a value that nests past MaxDepth.
var ErrTooDeep = fmt.Errorf("lists and objects nest deeper than the limit of %d levels", MaxDepth)

// tolerant reads other people's JSON as browsers do: the last of two equal keys
// wins, and a broken character becomes U+FFFD.
var tolerant = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// Parse reads one JSON value that came from outside.
func Parse(data []byte) (any, error) {
	return parse(bytes.TrimPrefix(data, []byte("\uFEFF")), MaxDepth)
}

// Value decodes what Encode wrote. That may be deeper than Parse allows,
// because outputs wrap what was parsed.
func (j JSON) Value() (any, error) {
	if j == "" {
		return nil, nil
	}
	const maxStoredDepth = 10_000
	return parse([]byte(j), maxStoredDepth)
}

// Object decodes an object that Encode wrote.
func (j JSON) Object() (*Object, error) {
	v, err := j.Value()
	return as[*Object](v), err
}

func parse(data []byte, depth int) (any, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), tolerant...)
	v, err := read(decoder, depth, nil)
	if err != nil {
		return nil, Reword(err)
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more text follows the JSON value")
	}
	return v, nil
}

// Reword strips a JSON decoder's error down to its cause.
func Reword(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the JSON ends too early")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return syntax.Err
	}
	return err
}

// read reads the next value, which may nest depth levels further. In a list, previous is the item before it.
func read(decoder *jsontext.Decoder, depth int, previous any) (any, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	kind := token.Kind()
	switch {
	case kind != '[' && kind != '{':
		return Scalar(token), nil
	case depth == 0:
		return nil, ErrTooDeep
	case kind == '[':
		return readList(decoder, depth-1)
	default:
		return readObject(decoder, depth-1, as[*Object](previous))
	}
}

// Scalar returns the value of a token that is not a bracket. A number with too many digits becomes text.
func Scalar(token jsontext.Token) any {
	switch token.Kind() {
	case '"':
		return token.String()
	case '0':
		if digits := token.String(); len(digits) <= maxDigits {
			return Number(digits)
		}
		return token.String()
	case 't', 'f':
		return token.Bool()
	default:
		return nil
	}
}

func readList(decoder *jsontext.Decoder, depth int) (any, error) {
	list := []any{}
	var previous any
	for decoder.PeekKind() != ']' {
		item, err := read(decoder, depth, previous)
		if err != nil {
			return nil, err
		}
		list = append(list, item)
		previous = item
	}
	_, err := decoder.ReadToken()
	return list, err
}

// readObject expects an object like the previous one, as the records of a list are. It then allocates once, and shares the keys.
func readObject(decoder *jsontext.Decoder, depth int, previous *Object) (any, error) {
	object := &Object{members: make([]member, 0, previous.Len())}
	for i := 0; decoder.PeekKind() != '}'; i++ {
		var expected member
		if i < previous.Len() {
			expected = previous.members[i]
		}
		key, err := readKey(decoder, expected.key)
		if err != nil {
			return nil, err
		}
		v, err := read(decoder, depth, expected.value)
		if err != nil {
			return nil, err
		}
		object.Set(key, v)
	}
	_, err := decoder.ReadToken()
	return object, err
}

// readKey returns the expected string itself, and no copy, if that is the next key.
func readKey(decoder *jsontext.Decoder, expected string) (string, error) {
	quoted, err := decoder.ReadValue()
	if err != nil {
		return "", err
	}
	var buffer [64]byte
	key, _ := jsontext.AppendUnquote(buffer[:0], quoted) // Its only error says that it replaced broken UTF-8.
	if string(key) == expected {
		return expected, nil
	}
	return string(key), nil
}

// buffers spares Encode the growing of a new buffer each time.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Encode writes v as compact JSON.
func Encode(v any) JSON {
	buffer := buffers.Get().(*[]byte)
	*buffer = appendJSON((*buffer)[:0], v)
	encoded := JSON(*buffer)
	if cap(*buffer) < largeText {
		buffers.Put(buffer)
	}
	return encoded
}

func appendJSON(out []byte, v any) []byte {
	switch v := v.(type) {
	case nil:
		return append(out, "null"...)
	case bool:
		return strconv.AppendBool(out, v)
	case Number:
		return append(out, v...)
	case string:
		out, _ = jsontext.AppendQuote(out, v) // Its only error says that it replaced broken UTF-8.
		return out
	case []any:
		out = append(out, '[')
		for _, item := range v {
			out = appendJSON(out, item)
			out = append(out, ',')
		}
		return closeJSON(out, ']')
	case *Object:
		out = append(out, '{')
		for key, member := range v.All() {
			out = appendJSON(out, key)
			out = append(out, ':')
			out = appendJSON(out, member)
			out = append(out, ',')
		}
		return closeJSON(out, '}')
	default:
		panic(fmt.Sprintf("value: %T is not a JSON value", v))
	}
}

// closeJSON ends a list or an object, in place of the comma after its last member if it has one.
func closeJSON(out []byte, bracket byte) []byte {
	return append(bytes.TrimSuffix(out, []byte(",")), bracket)
}

// Measure returns about how many bytes v takes as JSON, or ErrTooDeep. It stops counting past MaxBytes.
func Measure(v any) (int, error) {
	size := 0
	finished := measure(v, MaxDepth, &size)
	if !finished && size <= MaxBytes {
		return size, ErrTooDeep
	}
	return size, nil
}

// measure adds to size, and reports false if it stopped because v is too deep or too large.
func measure(v any, depth int, size *int) bool {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			if depth == 0 || !measure(item, depth-1, size) {
				return false
			}
		}
	case *Object:
		for key, member := range v.All() {
			*size += len(key) + 2
			if depth == 0 || !measure(member, depth-1, size) {
				return false
			}
		}
	case string:
		*size += len(v)
	case Number:
		*size += len(v) - 1
	}
	*size += 2
	return *size <= MaxBytes
}

// Indented returns the JSON with line breaks and indentation, for people to read.
func (j JSON) Indented() string {
	out, err := jsontext.AppendFormat(nil, []byte(j), jsontext.WithIndent("  "), jsontext.PreserveRawStrings(true))
	if err != nil {
		return string(j)
	}
	return string(out)
}

// MarshalJSON embeds the value as it is.
func (j JSON) MarshalJSON() ([]byte, error) {
	if j == "" {
		return []byte("null"), nil
	}
	return []byte(j), nil
}

// UnmarshalJSON keeps the value as it is.
func (j *JSON) UnmarshalJSON(data []byte) error {
	*j = JSON(data)
	return nil
}
