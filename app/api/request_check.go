package api

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// maxQuoted is how much of what a caller sent is quoted in a refusal.
const maxQuoted = 80

// refuseUnknown checks a request against its operation's description, so that nothing that a caller sends is ignored.
// If the operation takes a JSON body, huma checks the fields of that, and failureFromHuma words the refusal.
func refuseUnknown(ctx huma.Context, request *http.Request) error {
	if err := checkQuery(ctx.Operation(), request.URL.RawQuery); err != nil {
		return err
	}
	if ctx.Operation().RequestBody != nil || request.ContentLength == 0 {
		return nil
	}
	_ = ctx.SetReadDeadline(time.Now().Add(time.Minute)) // Without a deadline, the read is merely unbounded in time.
	err := checkNoBody(request.Body)
	_ = ctx.SetReadDeadline(time.Time{}) // A deadline that passed would end a request that waits for a run.
	return err
}

func checkQuery(operation *huma.Operation, rawQuery string) error {
	if rawQuery == "" {
		return nil
	}
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return problem.New(problem.Invalid,
			"The query can't be read: %v. Percent-encode its values, and put & between them.", err)
	}
	var known []string
	for _, parameter := range operation.Parameters {
		if parameter.In == "query" {
			known = append(known, parameter.Name)
		}
	}
	var problems []Problem
	for _, name := range slices.Sorted(maps.Keys(query)) {
		var message string
		switch {
		case len(known) == 0:
			message = "this call takes no query parameters"
		case !slices.Contains(known, name):
			message = "this call has no such parameter" + problem.Suggest(name, known).String()
		case len(query[name]) > 1:
			message = "is given more than once, and takes one value"
		default:
			continue
		}
		problems = append(problems, Problem{Path: "query." + value.Shorten(name, maxQuoted), Message: message})
	}
	return refusalOf(problems)
}

// checkNoBody accepts what clients send when they have nothing to say: no text, null, or an empty object.
func checkNoBody(body io.Reader) error {
	const enoughToNameFields = 64 << 10
	data, err := io.ReadAll(io.LimitReader(body, enoughToNameFields))
	if err != nil {
		return problem.New(problem.Invalid, "The body can't be read: %v. This call takes none.", err)
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return nil
	}
	parsed, err := value.Parse(data)
	object, isObject := parsed.(*value.Object)
	if err != nil || (parsed != nil && !isObject) {
		return problem.New(problem.Invalid,
			"This call takes no body, and was sent %q. Nothing was done.", value.Shorten(string(data), maxQuoted))
	}
	var problems []Problem
	for name := range object.All() {
		path := value.Shorten(name, maxQuoted)
		problems = append(problems, Problem{Path: path, Message: "this call takes no fields in its body"})
	}
	return refusalOf(problems)
}

// unknownField is the message for a field that the schema of a body doesn't have.
const unknownField = "this call has no such field"

// bodyFieldsKey is where an operation's metadata lists the fields of its JSON body.
const bodyFieldsKey = "bodyFields"

// recordBodyFields lists the fields of an operation's JSON body in its metadata, for addFieldHints.
func recordBodyFields(description *huma.OpenAPI, operation *huma.Operation) {
	if operation.RequestBody == nil || operation.RequestBody.Content["application/json"] == nil {
		return
	}
	schema := operation.RequestBody.Content["application/json"].Schema
	if schema.Ref != "" {
		schema = description.Components.Schemas.SchemaFromRef(schema.Ref)
	}
	operation.Metadata = map[string]any{bodyFieldsKey: slices.Sorted(maps.Keys(schema.Properties))}
}

// addFieldHints says, after each unknown field at the top of a body, which fields there are.
func addFieldHints(operation *huma.Operation, failure *Failure) {
	known, _ := operation.Metadata[bodyFieldsKey].([]string)
	for i, p := range failure.Problems {
		if p.Message != unknownField || strings.ContainsAny(p.Path, ".[") {
			continue
		}
		hint := problem.Suggest(p.Path, known)
		if _, isNear := hint.Nearest(); !isNear && slices.Contains(known, "inputs") {
			failure.Problems[i].Message += `. A run's inputs go inside {"inputs": {…}}`
		} else {
			failure.Problems[i].Message += hint.String()
		}
	}
}

// refusalOf returns the refusal of a request that has the given problems, or nil if there are none.
func refusalOf(problems []Problem) error {
	if len(problems) == 0 {
		return nil
	}
	const maxListed = 20
	refusal := problem.New(problem.Invalid, "%s", describeUnknown(problems))
	refusal.Problems = convertAll(problems[:min(len(problems), maxListed)], Problem.Problem)
	return refusal
}

// describeUnknown returns the detail of a refusal. It names what was wrong, for clients that show nothing else.
func describeUnknown(problems []Problem) string {
	paths := convertAll(problems, func(p Problem) string { return p.Path })
	return fmt.Sprintf("Nothing was done, because this call doesn't take %s as sent. %s/openapi.json describes what it takes.",
		problem.Names(paths), Prefix)
}
