package trigger

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

const maxFields = 10_000

// readPayload goes by the body's first character before its label, because curl calls everything a form.
func readPayload(def *workflow.Definition, contentType string, body []byte) (payload, inputs *value.Object, err error) {
	mediaType, parameters, _ := mime.ParseMediaType(contentType)
	switch start := bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF"))); {
	case len(start) == 0:
		return value.NewObject(), nil, nil
	case mediaType == "multipart/form-data":
		payload, err = readMultipart(body, parameters["boundary"])
	case mediaType == "application/x-www-form-urlencoded" && start[0] != '{' && start[0] != '[':
		payload, err = readForm(string(start))
	default:
		payload, err = readJSON("The body", body)
		return payload, def.InputsFromPayload(payload), err
	}
	if err != nil {
		return nil, nil, problem.New(problem.Invalid, "The form can't be read: %v.", err)
	}
	isInput := slices.ContainsFunc(def.Inputs, func(in workflow.Input) bool { return slices.Equal(in.From, []string{"payload"}) })
	if wrapped := payload.Text("payload"); wrapped != "" && payload.Len() == 1 && !isInput {
		payload, err = readJSON("The form's payload", []byte(wrapped))
		return payload, def.InputsFromPayload(payload), err
	}
	return payload, formInputs(def, payload), nil
}

func readJSON(what string, data []byte) (*value.Object, error) {
	defer value.AcquireParseSlot(len(data))()
	parsed, err := value.Parse(data)
	if err != nil {
		return nil, problem.New(problem.Invalid, "%s is not valid JSON: %v. Send a JSON object, or a form with its Content-Type.", what, err)
	}
	payload, ok := parsed.(*value.Object)
	if !ok {
		return nil, problem.New(problem.Invalid, "%s is %s. Send the inputs as a JSON object.", what, value.Describe(parsed))
	}
	return payload, nil
}

// form gathers fields in their order. A name that comes again makes a list.
type form struct {
	*value.Object
	count int
}

func (f *form) add(name, text string) error {
	if f.count++; f.count > maxFields {
		return errors.New("it has more fields than the limit of 10,000. Send JSON instead")
	}
	if !utf8.ValidString(name) || !utf8.ValidString(text) {
		return errors.New("it has a field that is not text in UTF-8. Send text in that encoding, and a link in place of a file")
	}
	switch earlier := f.Get(name).(type) {
	case nil:
		f.Set(name, text)
	case []any:
		f.Set(name, append(earlier, text))
	default:
		f.Set(name, []any{earlier, text})
	}
	return nil
}

// readForm doesn't use url.ParseQuery, which loses the order and refuses a semicolon.
func readForm(body string) (*value.Object, error) {
	if !strings.Contains(body, "=") {
		return nil, errors.New("it is neither a JSON object nor name=value pairs. Send one of those")
	}
	f := form{Object: value.NewObject()}
	for pair := range strings.FieldsFuncSeq(body, func(r rune) bool { return r == '&' }) {
		name, text, _ := strings.Cut(pair, "=")
		name, nameErr := url.QueryUnescape(name)
		text, textErr := url.QueryUnescape(text)
		if nameErr != nil || textErr != nil {
			return nil, errors.New("it has a % that starts no escape. Write that as %25")
		}
		if err := f.add(name, text); err != nil {
			return nil, err
		}
	}
	return f.Object, nil
}

func readMultipart(body []byte, boundary string) (*value.Object, error) {
	f, parts := form{Object: value.NewObject()}, multipart.NewReader(bytes.NewReader(body), boundary)
	for {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // A wrapped one means that the body broke off.
			return f.Object, nil
		}
		var text []byte
		if err == nil {
			text, err = io.ReadAll(part)
		}
		if err == nil {
			err = f.add(part.FormName(), string(text))
		}
		if err != nil {
			return nil, err
		}
	}
}

// formInputs makes up for what a form can't say: that a field is left out, or is a list of one.
func formInputs(def *workflow.Definition, payload *value.Object) *value.Object {
	inputs := def.InputsFromPayload(payload)
	for _, in := range def.Inputs {
		switch text, isText := inputs.Get(in.Name).(string); {
		case !isText || in.Type == "string" || in.Type == "text":
		case text == "":
			inputs.Delete(in.Name)
		case in.Type == "array" && !strings.HasPrefix(text, "["):
			inputs.Set(in.Name, []any{text})
		}
	}
	return inputs
}
