package step

import (
	"fmt"
	"maps"
	"mime"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"strings"

	"millrace/app/core/file"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// multipartBody makes a part of each field, and puts the boundary into the header's Content-Type.
// A list repeats its key, and null is left out.
func multipartBody(fields *value.Object, declared workflow.BodyType, header http.Header) (*requestBody, error) {
	body := &requestBody{}
	writer := multipart.NewWriter(body)
	for name, v := range fields.All() {
		items, isList := v.([]any)
		if !isList {
			items = []any{v}
		}
		for _, item := range items {
			if err := addPart(writer, body, name, item); err != nil {
				return nil, fmt.Errorf("write the part %q: %w", name, err)
			}
		}
	}
	parameters := map[string]string{}
	maps.Copy(parameters, declared.Parameters)
	parameters["boundary"] = writer.Boundary()
	header.Set("Content-Type", mime.FormatMediaType(declared.MediaType, parameters))
	return body, writer.Close()
}

// partName escapes the name of a field or a file as browsers do.
var partName = strings.NewReplacer(`"`, "%22", "\r", "%0D", "\n", "%0A", `\`, `\\`)

// addPart has the writer write a part's header. The content goes straight into the body, so a file is not read yet.
func addPart(writer *multipart.Writer, body *requestBody, name string, v any) error {
	if v == nil {
		return nil
	}
	header := textproto.MIMEHeader{}
	disposition := `form-data; name="` + partName.Replace(name) + `"`
	f, isFile := file.From(v)
	switch v.(type) {
	case []any, *value.Object:
		header.Set("Content-Type", "application/json")
	}
	if isFile {
		disposition += `; filename="` + partName.Replace(f.Name) + `"`
		header.Set("Content-Type", f.Type)
	}
	header.Set("Content-Disposition", disposition)
	if _, err := writer.CreatePart(header); err != nil {
		return err
	}
	if isFile {
		body.addFile(f)
	} else {
		body.addText(value.Text(v))
	}
	return nil
}
