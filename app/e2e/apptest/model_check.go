package apptest

import (
	"encoding/base64"
	"net/http"
	"regexp"
	"slices"

	"millrace/app/core/value"
)

// This file has the checks of a request that both providers make.

const resultMustFollow = "each call must be followed by its result"

var toolName = regexp.MustCompile(`^[\w-]{1,64}$`)

// validToolNames reports whether the tools have distinct names of the form that the providers allow.
func validToolNames(tools []*value.Object) bool {
	seen := map[string]bool{}
	for _, tool := range tools {
		name := tool.Text("name") + tool.Object("function").Text("name") // Each protocol has one of the two.
		if seen[name] || !toolName.MatchString(name) {
			return false
		}
		seen[name] = true
	}
	return true
}

// isStrictSchema reports whether a schema keeps to the subset of JSON Schema that a provider can hold a model to.
// With allRequired, an object may have no optional property.
func isStrictSchema(schema *value.Object, allRequired bool) bool {
	if slices.ContainsFunc([]string{"minimum", "maxLength", "oneOf", "default"}, schema.Has) {
		return false
	}
	properties := schema.Object("properties")
	if schema.Text("type") == "object" {
		if schema.Get("additionalProperties") != false {
			return false
		}
		if allRequired && len(schema.List("required")) != properties.Len() {
			return false
		}
	}

	parts := schema.Objects("anyOf")
	for name := range properties.All() {
		parts = append(parts, properties.Object(name))
	}
	if schema.Has("items") {
		parts = append(parts, schema.Object("items"))
	}
	for _, part := range parts {
		if !isStrictSchema(part, allRequired) {
			return false
		}
	}
	return true
}

const pdfType = "application/pdf"

// isEncodedAs reports whether a text is the base64 of an image or a PDF of the given type.
func isEncodedAs(mediaType, encoded string) bool {
	data, err := base64.StdEncoding.DecodeString(encoded)
	isAccepted := slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp", pdfType}, mediaType)
	return err == nil && isAccepted && http.DetectContentType(data) == mediaType
}
