package field

import (
	"regexp"
	"slices"
	"strings"

	"millrace/app/core/value"
)

// Form says how a page asks for a field. The zero value suits most fields.
// The functions in it are given the field's siblings: the object of which the field is a member.
type Form struct {
	// Label is by default the field's name, in words.
	Label string
	// Group names the folded section that holds the field. If it is empty, the field is always shown.
	Group string
	// StaysFolded keeps that section folded even when the field has a value. It suits values that tend to be long.
	StaysFolded bool
	// Example is shown while the field is empty.
	Example string
	// Multiline asks for a text of several lines.
	Multiline bool
	// Address marks a URL.
	Address bool
	// Secret marks a value that is never shown, and never kept in a draft.
	Secret bool
	// Code shows the text in a fixed-width font.
	Code bool
	// Toggle gives an object an on/off switch, because it means something even when it is empty.
	Toggle bool
	// Applies reports whether the field makes sense beside its siblings. If not, it is hidden while it is empty.
	Applies func(siblings *value.Object) bool
	// OptionLabels has the text to show for some or all of the options.
	OptionLabels map[string]string
	// Suggestions are offered while a text is typed.
	Suggestions []string
	// Choices turns a Text into a choice between texts that depend on its siblings.
	Choices func(siblings *value.Object) []string
	// MemberFields turns a Map into an object with members that depend on its siblings.
	MemberFields func(siblings *value.Object) []Field
}

// OnCanvas is the Group of the fields that are edited on the canvas. Forms leave them out.
const OnCanvas = "drawn"

// WithSiblings returns the field as a form shows it, with Choices and MemberFields applied.
// A member that has a value but is no longer declared stays in the form, so that the user can empty it.
func (f Field) WithSiblings(siblings *value.Object) Field {
	if f.Choices != nil {
		f.Kind = Choice
		f.Options = f.Choices(siblings)
	}
	if f.MemberFields != nil {
		f.Kind = Object
		f.Fields = f.MemberFields(siblings)
		undeclared := siblings.Object(f.Name).Without(Names(f.Fields)...)
		for _, name := range undeclared.Keys() {
			leftover := Field{Name: name, Form: Form{Label: name + " (empty it to remove it)"}}
			f.Fields = append(slices.Clip(f.Fields), leftover)
		}
	}
	return f
}

// When returns an Applies that holds while a sibling is one of the texts. An absent sibling counts as "".
func When(sibling string, texts ...string) func(*value.Object) bool {
	return func(siblings *value.Object) bool {
		return value.Contains(value.List(texts), value.Text(siblings.Get(sibling)))
	}
}

// Given returns an Applies that holds while a sibling has a value.
func Given(sibling string) func(*value.Object) bool {
	return func(siblings *value.Object) bool { return siblings.Has(sibling) }
}

var (
	wordBreak = regexp.MustCompile(`([a-z])_?([A-Z])|([a-z])_([a-z])`)
	spellings = strings.NewReplacer(" seconds", " (seconds)", "api ", "API ", "url", "URL", "usd", "USD", "http", "HTTP")
)

// Title returns what a form calls the field: its Label, or else its name in words.
func (f Field) Title() string {
	if f.Label != "" || f.Name == "" {
		return f.Label
	}
	spaced := wordBreak.ReplaceAllString(f.Name, "$1$3 $2$4")
	words := spellings.Replace(strings.ToLower(spaced))
	return strings.ToUpper(words[:1]) + words[1:]
}

// Member returns the declaration of what a List, a Map or a value of kind Any holds.
func (f Field) Member() Field {
	member := Field{Kind: Any}
	if f.Item != nil {
		member = *f.Item
	}
	member.Template = f.Template
	member.Outward = f.Outward
	return member
}
