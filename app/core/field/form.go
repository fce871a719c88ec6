package field

import (
	"regexp"
	"slices"
	"strings"

	"millrace/app/core/value"
)

// Form says how a field is asked for on a page. The zero value suits most.
type Form struct {
	// Label is by default the field's name, in words.
	Label string
	// Group is the folded section that the field goes in; none if empty.
	Group string
	// Closed keeps that section folded even when the field has a value, for one that tends to be long.
	Closed bool
	// Example is shown while the field is empty.
	Example string
	// Long is for text of several lines, Address for a URL, and Secret for what is never shown or kept in a draft.
	Long, Address, Secret bool
	// Code is set in a fixed width.
	Code bool
	// Toggle marks an object that means something even when it is empty.
	Toggle bool
	// Applies hides an empty field that its siblings make pointless.
	Applies func(siblings *value.Object) bool
	// Words says what some of the options mean.
	Words map[string]string
	// Suggestions are offered while a text is typed.
	Suggestions []string
	// Choices lists the texts that its siblings allow.
	Choices func(siblings *value.Object) []string
	// Declares lists the members that its siblings give a map.
	Declares func(siblings *value.Object) []Field
}

// Among is the field as a form has it, beside its siblings. A member that is no longer declared stays, so that it can be emptied.
func (f Field) Among(siblings *value.Object) Field {
	if f.Choices != nil {
		f.Kind, f.Options = Choice, f.Choices(siblings)
	}
	if f.Declares != nil {
		f.Kind, f.Fields = Object, f.Declares(siblings)
		for _, name := range siblings.Object(f.Name).Without(Names(f.Fields)...).Keys() {
			f.Fields = append(slices.Clip(f.Fields), Field{Name: name, Form: Form{Label: name + " (empty it to remove it)"}})
		}
	}
	return f
}

// Drawn is the group of the fields that a canvas edits, and a form leaves out.
const Drawn = "drawn"

// When is an Applies that holds while a sibling is one of the texts. An absent one is "".
func When(sibling string, texts ...string) func(*value.Object) bool {
	return func(siblings *value.Object) bool {
		return value.Contains(value.List(texts), value.Text(siblings.Get(sibling)))
	}
}

// Given is an Applies that holds while a sibling has a value.
func Given(sibling string) func(*value.Object) bool {
	return func(siblings *value.Object) bool { return siblings.Has(sibling) }
}

var (
	wordBreak = regexp.MustCompile(`([a-z])_?([A-Z])|([a-z])_([a-z])`)
	spellings = strings.NewReplacer(" seconds", " (seconds)", "api ", "API ", "url", "URL", "usd", "USD", "http", "HTTP")
)

// Title is what a form calls the field.
func (f Field) Title() string {
	if f.Label != "" || f.Name == "" {
		return f.Label
	}
	words := spellings.Replace(strings.ToLower(wordBreak.ReplaceAllString(f.Name, "$1$3 $2$4")))
	return strings.ToUpper(words[:1]) + words[1:]
}

// Member is the declaration of what a list, a map or a value of any kind holds.
func (f Field) Member() Field {
	member := Field{Kind: Any}
	if f.Item != nil {
		member = *f.Item
	}
	member.Template, member.Outward = f.Template, f.Outward
	return member
}
