package trigger

import (
	"bytes"
	"cmp"
	"context"
	"mime"
	"net/http"
	"slices"
	"strings"

	"millrace/app/core/file"
	"millrace/app/core/problem"
	"millrace/app/core/text"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// payload is the body of a delivery, once it has been read. Nothing of it is stored yet.
type payload struct {
	// value is what templates read as trigger.
	value   any
	inputs  *value.Object
	uploads uploads
}

// object returns nil unless the body is an object.
func (p payload) object() *value.Object {
	object, _ := p.value.(*value.Object)
	return object
}

// readDelivery reads the body of a proven request, or the query of a GET.
func readDelivery(ctx context.Context, def *workflow.Definition, r Request, body []byte) (payload, error) {
	if r.Method == http.MethodGet {
		fields, err := readURLEncoded(r.Query, "")
		if err != nil {
			return payload{}, problem.New(problem.Invalid, "The query can't be read: %v.", err)
		}
		return payload{value: fields, inputs: inputsFromForm(def, fields, nil)}, nil
	}
	body, err := inflate(ctx, r.Header, body)
	if err != nil {
		return payload{}, err
	}
	return readPayload(def, r.Header, body)
}

// readPayload reads a body as JSON, a form or text, or else as a file, and takes a run's inputs from it.
func readPayload(def *workflow.Definition, header http.Header, body []byte) (payload, error) {
	contentType := header.Get("Content-Type")
	mediaType, parameters, _ := mime.ParseMediaType(contentType)
	trimmed := trimBody(body)
	if len(trimmed) == 0 {
		return payloadOf(def, value.NewObject()), nil
	}
	if mediaType == multipartType || mediaType == urlEncodedType && looksLikeForm(trimmed) {
		return readFormPayload(def, mediaType, parameters, body)
	}

	decoded, err := bodyText(body, contentType)
	if err != nil && (isJSONType(mediaType) || isTextType(mediaType)) {
		return payload{}, err
	}
	if err != nil {
		return filePayload(def, header, body), nil //nolint:nilerr // What is not text is a file.
	}
	// curl labels every body as a form, so that label says as little as none.
	isUnlabelled := mediaType == "" || mediaType == urlEncodedType
	startsAsJSON := looksLikeJSON(trimBody(decoded))
	if startsAsJSON || isUnlabelled || isJSONType(mediaType) {
		read, err := readJSONPayload(def, "The body", decoded)
		if err == nil || isJSONType(mediaType) || isUnlabelled && startsAsJSON {
			return read, err
		}
	}
	if mediaType == file.UnknownType || text.IsBinaryFormat(body, contentType) {
		return filePayload(def, header, body), nil
	}
	return payloadOf(def, string(decoded)), nil
}

func payloadOf(def *workflow.Definition, v any) payload {
	return payload{value: v, inputs: def.InputsFromPayload(v)}
}

func isJSONType(mediaType string) bool {
	return strings.HasSuffix(mediaType, "/json") || strings.HasSuffix(mediaType, "+json")
}

func isTextType(mediaType string) bool {
	return strings.HasPrefix(mediaType, "text/") || strings.HasSuffix(mediaType, "/xml") || strings.HasSuffix(mediaType, "+xml")
}

// looksLikeForm tells a form from JSON, XML, CSV or a file that curl has labelled as one.
func looksLikeForm(trimmed []byte) bool {
	firstLine, _, _ := bytes.Cut(trimmed, []byte("\n"))
	return bytes.Contains(firstLine, []byte("=")) && !looksLikeJSON(trimmed) && trimmed[0] != '<' &&
		bytes.IndexByte(trimmed, 0) < 0 && !text.IsBinaryFormat(trimmed, "")
}

// filePayload makes a file of a whole body. A workflow that has one input for a file gets it there.
func filePayload(def *workflow.Definition, header http.Header, body []byte) payload {
	_, disposition, _ := mime.ParseMediaType(header.Get("Content-Disposition"))
	files := uploads{}
	p := payloadOf(def, files.add(cmp.Or(disposition["filename"], "body"), header.Get("Content-Type"), body))
	p.uploads = files
	forFiles := slices.DeleteFunc(slices.Clone(def.Inputs), func(in workflow.Input) bool { return in.Type != workflow.FileInput })
	if len(forFiles) == 1 {
		p.inputs.Set(forFiles[0].Name, p.value)
	}
	return p
}

func readFormPayload(def *workflow.Definition, mediaType string, parameters map[string]string, body []byte) (payload, error) {
	files := uploads{}
	var fields *value.Object
	var err error
	if mediaType == multipartType {
		fields, err = readMultipart(body, parameters, files)
	} else {
		fields, err = readURLEncoded(string(trimBody(body)), parameters["charset"])
	}
	if err != nil {
		return payload{}, problem.New(problem.Invalid, "The form can't be read: %v.", err)
	}
	if wrapped := wrappedJSON(def, fields, files); wrapped != "" {
		return readJSONPayload(def, "The form's payload", []byte(wrapped))
	}
	return payload{value: fields, inputs: inputsFromForm(def, fields, files), uploads: files}, nil
}

// wrappedJSON returns the JSON of a form that only carries that in a field named payload, as those of GitHub and
// Slack do. It returns "" for any other form, or if the workflow takes that field as an input.
func wrappedJSON(def *workflow.Definition, fields *value.Object, files uploads) string {
	isInput := slices.ContainsFunc(def.Inputs, func(in workflow.Input) bool { return slices.Equal(in.From, []string{"payload"}) })
	if fields.Len() != 1 || isInput {
		return ""
	}
	if content, isText := files.text(fields.Get("payload")); isText && looksLikeJSON(trimBody([]byte(content))) {
		return content
	}
	return fields.Text("payload")
}

// readJSONPayload is readPayload for JSON. subject is what a refusal calls the data.
func readJSONPayload(def *workflow.Definition, subject string, data []byte) (payload, error) {
	parsed, err := parseJSON(data)
	if err != nil {
		return payload{}, problem.New(problem.Invalid,
			"%s is not valid JSON: %v. Mend it, or name what it is in the Content-Type.", subject, err)
	}
	return payloadOf(def, parsed), nil
}

// inputsFromForm makes up for what a form can't say. For an input that is not text, an empty field means that it was
// left out. For a list, a single value means a list of one. An input that can't hold a file gets an upload's text.
func inputsFromForm(def *workflow.Definition, fields *value.Object, files uploads) *value.Object {
	inputs := def.InputsFromPayload(fields)
	for _, in := range def.Inputs {
		given := inputs.Get(in.Name)
		if _, isFile := file.From(given); isFile && in.Type == "array" {
			inputs.Set(in.Name, []any{given})
		} else if in.Type != workflow.FileInput && in.Type != "any" {
			if content, isText := files.text(given); isText {
				inputs.Set(in.Name, content)
			}
		}
		content, isText := inputs.Get(in.Name).(string)
		if !isText || in.Type == "string" || in.Type == "text" {
			continue
		}
		if content == "" {
			inputs.Delete(in.Name)
		} else if in.Type == "array" && !strings.HasPrefix(content, "[") {
			inputs.Set(in.Name, []any{content})
		}
	}
	return inputs
}
