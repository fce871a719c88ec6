// Package file defines the value that stands for a file in a run's data. The bytes are in the package filestore.
package file

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"millrace/app/core/field"
	"millrace/app/core/value"
)

const (
	// MaxBytes is the size of the largest file.
	MaxBytes = 1 << 30
	// IDPrefix starts every id, so that the files in a stored text can be found without parsing it.
	IDPrefix = "mlf_"
	// UnknownType is the type of a file whose kind can't be told.
	UnknownType = "application/octet-stream"

	maxNameBytes = 200
)

var idPattern = regexp.MustCompile(IDPrefix + `[A-Z2-7]{26}`)

// File describes a stored file. One that comes from a run's data is only a claim, until the store has checked it.
type File struct {
	ID     string `json:"file" doc:"Its id, which means nothing in another tenant."`
	Name   string `json:"name"`
	Type   string `json:"type" doc:"Its media type."`
	Size   int64  `json:"size" doc:"In bytes."`
	SHA256 string `json:"sha256" doc:"In hexadecimal."`
}

// Shape is the shape of a file in a step's output.
var Shape = field.Field{Kind: field.Object, Fields: []field.Field{
	{Name: "file"},
	{Name: "name"},
	{Name: "type"},
	{Name: "size", Kind: field.Integer},
	{Name: "sha256"},
}}

// Value returns the file as a run's data holds it.
func (f File) Value() *value.Object {
	return value.NewObject("file", f.ID, "name", f.Name, "type", f.Type, "size", value.Int(int(f.Size)), "sha256", f.SHA256)
}

// From reports whether a value claims to be a file: it is an object with a file's members, and no others.
// A template may have given it another name or type.
func From(v any) (File, bool) {
	o, _ := v.(*value.Object)
	lacks := func(member field.Field) bool { return !o.Has(member.Name) }
	if o.Len() != len(Shape.Fields) || slices.ContainsFunc(Shape.Fields, lacks) {
		return File{}, false
	}
	return File{
		ID:     o.Text("file"),
		Name:   CleanName(o.Text("name")),
		Type:   CleanType(o.Text("type")),
		Size:   int64(o.Float("size")),
		SHA256: o.Text("sha256"),
	}, true
}

// IDsIn lists the ids of the files that a text mentions, each once.
func IDsIn(text string) []string {
	ids := idPattern.FindAllString(text, -1)
	slices.Sort(ids)
	return slices.Compact(ids)
}

// ReplaceIDs returns a text with another text in place of each file's id.
func ReplaceIDs(text, with string) string { return idPattern.ReplaceAllLiteralString(text, with) }

// IsID reports whether a text has the form of an id.
func IsID(text string) bool { return text != "" && idPattern.FindString(text) == text }

// CleanName returns a name that is safe in a folder and in a header: without a path, and without control characters.
// A long one loses its middle, and keeps its extension.
func CleanName(name string) string {
	name = name[strings.LastIndexAny(name, `/\`)+1:]
	name = strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == utf8.RuneError {
			return -1
		}
		return r
	}, name))
	if len(name) > maxNameBytes {
		const tail = 20
		name = strings.ToValidUTF8(name[:maxNameBytes-tail], "") + strings.ToValidUTF8(name[len(name)-tail:], "")
	}
	if strings.Trim(name, ".") == "" {
		return "file"
	}
	return name
}

var typePattern = regexp.MustCompile(`^([\w.+-]{1,100}/[\w.+-]{1,100})\s*(?:$|;(?:.*\bcharset="?([\w.:-]{1,40}))?)`)

// CleanType returns a media type in lower case, with no parameter but its charset. What is no media type becomes UnknownType.
func CleanType(contentType string) string {
	match := typePattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(contentType)))
	if match == nil {
		return UnknownType
	}
	if mediaType, charset := match[1], match[2]; charset != "" {
		return mediaType + "; charset=" + charset
	}
	return match[1]
}

// MediaType returns the file's type without its charset.
func (f File) MediaType() string {
	mediaType, _, _ := strings.Cut(f.Type, ";")
	return cmp.Or(mediaType, UnknownType)
}

// IsImage reports whether the file is a picture that browsers and models read, and that can hold no script.
func (f File) IsImage() bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, f.MediaType())
}
