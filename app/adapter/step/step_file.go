package step

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"millrace/app/adapter/document"
	"millrace/app/adapter/memory"
	"millrace/app/adapter/secret"
	"millrace/app/core/file"
	"millrace/app/core/run"
	"millrace/app/core/table"
	"millrace/app/core/value"
)

func executeFile(ctx context.Context, x *execution) (run.Outcome, error) {
	x.recordAsWritten()
	name, err := x.text("name")
	if err != nil {
		return nil, err
	}
	name = file.CleanName(x.masker.Text(name))
	v, err := x.renderFileValue(ctx)
	if err != nil {
		return nil, err
	}
	content, contentType, err := fileContent(ctx, name, v, x.Step.Block.Text("encoding") == "base64")
	if err != nil {
		return x.fileFailed(ctx, x.fieldError("value", err)), nil
	}
	saved, err := x.Files.Save(ctx, name, contentType, bytes.NewReader(content))
	if err != nil {
		return x.fileFailed(ctx, err), nil
	}
	return x.done(saved.Value(), "")
}

// renderFileValue returns the value with its secrets masked, since whoever sees the run can download the file.
func (x *execution) renderFileValue(ctx context.Context) (any, error) {
	v, err := x.value("value")
	if err != nil {
		return nil, err
	}
	size, err := value.Measure(v)
	if size > value.MaxBytes {
		err = fmt.Errorf("is larger than the limit of %d MiB; write less at a time", value.MaxBytes>>20)
	}
	if err != nil {
		x.rendered.Delete("value")
		return nil, x.fieldError("value", err)
	}
	v = x.masker.Value(v)
	if hasLostValue(v, x.Step.Block.Get("value")) {
		x.scope.Notes = append(x.scope.Notes, "the file has the text "+secret.Mask+" in place of a secret or a sensitive value")
	}
	return v, memory.TakeForText(ctx, size)
}

// fileContent writes a value in the format of a file's name. It leaves the type empty where the store can tell it.
func fileContent(ctx context.Context, name string, v any, isBase64 bool) (content []byte, contentType string, err error) {
	extension := strings.ToLower(path.Ext(name))
	text, isText := v.(string)
	_, isFile := file.From(v)
	switch {
	case isBase64:
		content, err = decodeBase64(v)
		return content, "", err
	case extension == ".json" && (!isText || !isJSONDocument(text)):
		return []byte(value.Encode(v).Indented() + "\n"), "", nil
	case isFile:
		return nil, "", errors.New("is a file already. Read it with an extract step first, or rename it with merge({name: …})")
	case extension == ".xlsx":
		content, err = workbookOf(ctx, v)
		return content, document.XLSXType, err
	case extension == ".csv" && !isText:
		text, err = table.ToCSV(v)
		return []byte(text), "", err
	default:
		return []byte(value.Text(v)), "", nil
	}
}

// isJSONDocument reports whether a text is the JSON of an object or a list, which is then not encoded a second time.
func isJSONDocument(text string) bool {
	return strings.IndexAny(strings.TrimSpace(text), "{[") == 0 && json.Valid([]byte(text))
}

func workbookOf(ctx context.Context, v any) ([]byte, error) {
	rows, err := table.Rows(v)
	if err != nil {
		return nil, err
	}
	return document.WriteXLSX(ctx, rows)
}

var (
	dataURLStart = regexp.MustCompile(`^\s*data:[^,]*;base64,`)
	// standardBase64 lets a text have the alphabet for URLs, and spaces.
	standardBase64 = strings.NewReplacer("-", "+", "_", "/", " ", "", "\t", "", "\r", "", "\n", "")
)

func decodeBase64(v any) ([]byte, error) {
	text, isText := v.(string)
	if !isText {
		return nil, fmt.Errorf("must be text in base64, but is %s", value.Describe(v))
	}
	text = standardBase64.Replace(text[len(dataURLStart.FindString(text)):])
	content, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
	if err != nil {
		return nil, fmt.Errorf("is not base64 (%w); to write it as it is, leave out encoding", err)
	}
	return content, nil
}
