package trigger

import (
	"mime"
	"slices"
	"strings"

	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// readPayload reads the body of a delivery, which is a JSON object or a form, and takes a run's inputs from it.
func readPayload(def *workflow.Definition, contentType string, body []byte) (payload, inputs *value.Object, err error) {
	mediaType, parameters, _ := mime.ParseMediaType(contentType)
	trimmed := trimBody(body)
	switch {
	case len(trimmed) == 0:
		return value.NewObject(), nil, nil
	case mediaType == multipartType:
		payload, err = readMultipart(body, parameters)
	case mediaType == urlEncodedType && !looksLikeJSON(trimmed):
		payload, err = readURLEncoded(string(trimmed), parameters["charset"])
	default:
		body, err = bodyText(body, contentType)
		if err != nil {
			return nil, nil, err
		}
		return readJSONPayload(def, "The body", body)
	}
	if err != nil {
		return nil, nil, problem.New(problem.Invalid, "The form can't be read: %v.", err)
	}
	if wrapsJSON(def, payload) {
		return readJSONPayload(def, "The form's payload", []byte(payload.Text("payload")))
	}
	return payload, inputsFromForm(def, payload), nil
}

// wrapsJSON reports whether a form only carries JSON in a field named payload, as those of GitHub and Slack do.
// It doesn't if the workflow takes that field as an input.
func wrapsJSON(def *workflow.Definition, fields *value.Object) bool {
	if fields.Len() != 1 || fields.Text("payload") == "" {
		return false
	}
	return !slices.ContainsFunc(def.Inputs, func(in workflow.Input) bool {
		return slices.Equal(in.From, []string{"payload"})
	})
}

// readJSONPayload is readPayload for JSON. subject is what a refusal calls the data.
func readJSONPayload(def *workflow.Definition, subject string, data []byte) (payload, inputs *value.Object, err error) {
	parsed, err := parseJSON(data)
	if err != nil {
		return nil, nil, problem.New(problem.Invalid,
			"%s is not valid JSON: %v. Send a JSON object, or a form with its Content-Type.", subject, err)
	}
	payload, isObject := parsed.(*value.Object)
	if !isObject {
		return nil, nil, problem.New(problem.Invalid,
			"%s is %s. Send the inputs as a JSON object.", subject, value.Describe(parsed))
	}
	return payload, def.InputsFromPayload(payload), nil
}

// inputsFromForm makes up for what a form can't say. For an input that is not text, an empty field means that it was
// left out. For a list, a single value means a list of one.
func inputsFromForm(def *workflow.Definition, fields *value.Object) *value.Object {
	inputs := def.InputsFromPayload(fields)
	for _, in := range def.Inputs {
		text, isText := inputs.Get(in.Name).(string)
		if !isText || in.Type == "string" || in.Type == "text" {
			continue
		}
		if text == "" {
			inputs.Delete(in.Name)
		} else if in.Type == "array" && !strings.HasPrefix(text, "[") {
			inputs.Set(in.Name, []any{text})
		}
	}
	return inputs
}
