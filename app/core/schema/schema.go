// Package schema holds what a model writes to a JSON Schema: it finds the JSON in
// a reply, checks it, and says the schema in the part of the language that a provider enforces.
package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"millrace/app/core/value"
)

const maxComplaints = 10

// Schema is a compiled JSON Schema. It is safe to share.
type Schema struct {
	Source   *value.Object
	compiled *jsonschema.Schema
}

// Compile refuses a schema that is not valid, or that refers to anything outside itself.
func Compile(source *value.Object) (*Schema, error) {
	const address = "urn:schema"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // The default one reads files.
	if err := compiler.AddResource(address, plain(source)); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(address)
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		err = describe(invalid.Err)
	} else if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		err = fmt.Errorf("it refers to %s; put that part under $defs", outside.URL)
	}
	return &Schema{source, compiled}, err
}

func plain(v any) any {
	decoded, _ := jsonschema.UnmarshalJSON(strings.NewReader(string(value.Encode(v)))) // It was written by Encode.
	return decoded
}

// Check says where a value misses the schema.
func (s *Schema) Check(v any) error { return describe(s.compiled.Validate(plain(v))) }

// fit is Check for a value of its own, from which it first takes the nulls that stand for "left out".
// Strict has to offer null for each optional property.
func (s *Schema) fit(v any) error {
	err := s.compiled.Validate(plain(v))
	if err == nil {
		return nil
	}
	var nulls [][]string
	for _, leaf := range leaves(err) {
		if at := leaf.InstanceLocation; len(at) > 0 && descend(v, at) == nil {
			nulls = append(nulls, at)
		}
	}
	for _, at := range nulls {
		if parent, ok := descend(v, at[:len(at)-1]).(*value.Object); ok {
			parent.Delete(at[len(at)-1])
		}
	}
	return s.Check(v)
}

func descend(v any, path []string) any {
	for _, key := range path {
		v, _ = value.Child(v, key)
	}
	return v
}

func leaves(err error) (all []*jsonschema.ValidationError) {
	invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return nil
	}
	for _, cause := range invalid.Causes {
		all = append(all, leaves(cause)...)
	}
	if all == nil {
		return []*jsonschema.ValidationError{invalid}
	}
	return all
}

func describe(err error) error {
	var complaints []string
	for _, leaf := range leaves(err) {
		complaint := value.Shorten(leaf.ErrorKind.LocalizedString(message.NewPrinter(language.English)), 300)
		complaints = append(complaints, strings.TrimPrefix(strings.Join(leaf.InstanceLocation, ".")+": "+complaint, ": "))
	}
	if slices.Sort(complaints); complaints == nil {
		return err
	}
	complaints = slices.Compact(complaints)
	return errors.New(strings.Join(complaints[:min(len(complaints), maxComplaints)], "; "))
}
