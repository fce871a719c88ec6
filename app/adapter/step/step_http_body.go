package step

import (
	"net/http"
	"strings"

	"millrace/app/core/file"
	"millrace/app/core/template"
	"millrace/app/core/text"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// renderBody renders the field body, form or multipart, in the format that the header's Content-Type asks for.
// If the step declares none, it sets one.
func (x *execution) renderBody(header http.Header) (*requestBody, error) {
	name := workflow.BodyField(x.Step.Block)
	switch name {
	case "form":
		setDefault(header, "Content-Type", workflow.FormType)
	case "multipart":
		setDefault(header, "Content-Type", workflow.MultipartType)
	}
	declared := workflow.ParseBodyType(header.Get("Content-Type"))
	v, err := x.render(name, func(tree *template.Tree) (any, error) { return bodyValue(tree, x.scope, declared) })
	if err != nil {
		return nil, err
	}
	if v == nil {
		return &requestBody{}, nil
	}
	if err := declared.Check(name, v); err != nil {
		return nil, x.fieldError(name, err)
	}
	body, err := buildBody(v, x.Step.Templates[name].Template(), declared, header)
	if err != nil {
		return nil, x.fieldError(name, err)
	}
	return body, nil
}

// bodyValue renders a body to a value, or to a text in which each placeholder's value is escaped.
func bodyValue(tree *template.Tree, scope *template.Scope, declared workflow.BodyType) (any, error) {
	written := tree.Template()
	switch {
	case written == nil: // The body was written as an object or a list.
		return tree.Value(scope)
	case written.IsWhole():
		return written.Body(scope)
	case written.IsLiteral():
		return written.Text(scope)
	case declared.Format == workflow.LinesBody:
		return written.JSONLines(scope)
	case declared.Format == workflow.MultipartBody:
		return written.Multipart(scope, declared.Parameters["boundary"])
	case declared.Format != workflow.TextBody:
		if v, isJSON, err := written.JSON(scope); isJSON || err != nil {
			return v, err
		}
	}
	return written.Escaped(scope, escapingFor(declared.MediaType))
}

// buildBody turns a rendered body into what is sent. written is its template, if it was written as text.
func buildBody(v any, written *template.Template, declared workflow.BodyType, header http.Header) (*requestBody, error) {
	body := &requestBody{}
	if f, isFile := file.From(v); isFile {
		setDefault(header, "Content-Type", f.Type)
		body.addFile(f)
		return body, nil
	}
	if fields, isObject := v.(*value.Object); isObject && declared.Format == workflow.MultipartBody {
		return multipartBody(fields, declared, header)
	}

	content, err := bodyText(v, declared.Format)
	if err != nil {
		return nil, err
	}
	if _, isText := v.(string); isText {
		setDefault(header, "Content-Type", textContentType(content, written))
	}
	setDefault(header, "Content-Type", "application/json")
	content, err = text.Encode(content, header.Get("Content-Type"))
	if err != nil {
		return nil, err
	}
	body.addText(content)
	return body, nil
}

func bodyText(v any, format workflow.BodyFormat) (string, error) {
	if format == workflow.LinesBody {
		return jsonLines(v), nil
	}
	if content, isText := v.(string); isText {
		return content, nil
	}
	if fields, isObject := v.(*value.Object); isObject && format == workflow.FormBody {
		return workflow.EncodeParameters(fields)
	}
	return string(value.Encode(v)), nil
}

// jsonLines writes a line for each item of a list. A text is taken to be lines already. The last line is ended too.
func jsonLines(v any) string {
	switch v := v.(type) {
	case string:
		if v == "" || strings.HasSuffix(v, "\n") {
			return v
		}
		return v + "\n"
	case []any:
		var lines strings.Builder
		for _, item := range v {
			lines.WriteString(string(value.Encode(item)) + "\n")
		}
		return lines.String()
	default:
		return jsonLines([]any{v})
	}
}

// textContentType takes a text as JSON only if the author wrote all of it, so that data can't choose its own type.
func textContentType(body string, source *template.Template) string {
	if _, isJSON := parseBody("", []byte(body)); isJSON && source.IsLiteral() {
		return "application/json"
	}
	return "text/plain; charset=utf-8"
}

// escapingFor returns the escaping that keeps a placeholder's value as data, in a body that was written as text.
func escapingFor(mediaType string) template.Escaping {
	switch {
	case mediaType == workflow.FormType:
		return template.Form
	case strings.HasSuffix(mediaType, "xml") || mediaType == "text/html":
		return template.XML
	case strings.HasSuffix(mediaType, "json"):
		return template.JSONText
	default:
		return template.Unescaped
	}
}
