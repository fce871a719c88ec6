package step

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"path"
	"strings"

	"millrace/app/adapter/document"
	"millrace/app/adapter/memory"
	"millrace/app/core/file"
	"millrace/app/core/run"
	"millrace/app/core/table"
	"millrace/app/core/value"
	"millrace/app/core/xmlvalue"
)

// extraction is the rendered fields of an extract step.
type extraction struct {
	from                file.File
	as, sheet, encoding string
}

func executeExtract(ctx context.Context, x *execution) (run.Outcome, error) {
	e, err := x.renderExtraction()
	if err != nil {
		return nil, err
	}
	output, err := x.extract(ctx, e)
	if err != nil {
		return x.fileFailed(ctx, err), nil
	}
	// A table repeats its header in each row, so its value may be far larger than its file.
	size, err := value.Measure(output)
	if err != nil {
		return nil, err
	}
	if size > value.MaxBytes {
		return nil, tooLargeToExtract(e.from)
	}
	return x.done(output, "")
}

// fileFailed is the outcome of a step that couldn't read or write a file. Another attempt would do no better.
func (x *execution) fileFailed(ctx context.Context, err error) run.Failure {
	failure := x.failure(ctx, err)
	failure.Transient = false
	return failure
}

func tooLargeToExtract(f file.File) error {
	const message = "the file %q would give more than the limit of %d MiB for a step's output; split it"
	return fmt.Errorf(message, f.Name, value.MaxBytes>>20)
}

func (x *execution) renderExtraction() (e extraction, err error) {
	x.recordAsWritten()
	from, err := x.value("from")
	if err != nil {
		return e, err
	}
	var isFile bool
	e.from, isFile = file.From(from)
	if !isFile {
		x.rendered.Delete("from") // It may be a whole reply.
		return e, x.fieldError("from", fmt.Errorf("must be a file, but is %s. Give an input of the type file, "+
			"or the body of an http step that has response: file", value.Describe(from)))
	}
	e.as = x.Step.Block.Text("as")
	e.sheet, err = x.text("sheet")
	if err != nil {
		return e, err
	}
	e.encoding, err = x.text("encoding")
	return e, err
}

func (x *execution) extract(ctx context.Context, e extraction) (any, error) {
	if e.as == "base64" {
		return x.extractBase64(ctx, e.from)
	}
	content, err := x.Files.Open(ctx, e.from)
	if err != nil {
		return nil, err
	}
	if e.from.IsImage() {
		const message = "the file %q is a picture, and has no text; send it to a model in attachments, or set as: base64"
		return nil, fmt.Errorf(message, e.from.Name)
	}
	d, err := document.Open(ctx, e.from, content)
	if err != nil {
		return nil, err
	}

	as := cmp.Or(e.as, defaultReading(e.from, d.Format()))
	if as == "xlsx" {
		rows, err := d.Rows(ctx, e.sheet)
		if err != nil {
			return nil, err
		}
		return table.Objects(rows)
	}
	if as != "text" && d.Format() != document.Plain {
		const message = "the file %q is in the format %s, which can't be read as %s; remove the field as"
		return nil, fmt.Errorf(message, e.from.Name, d.Format(), as)
	}
	text, err := d.Text(ctx, e.encoding)
	if err != nil || as == "text" {
		return text, err
	}
	parsed, err := parseText(ctx, text, as)
	if err != nil {
		return nil, fmt.Errorf("the file %q can't be read as %s: %w", e.from.Name, as, err)
	}
	return parsed, nil
}

func (x *execution) extractBase64(ctx context.Context, f file.File) (string, error) {
	if f.Size > value.MaxBytes/4*3 {
		return "", tooLargeToExtract(f)
	}
	data, err := x.Files.ReadAll(ctx, f)
	return base64.StdEncoding.EncodeToString(data), err
}

// defaultReading goes by the file's type, and by its name if the type names no format. Many servers call a CSV plain text.
func defaultReading(f file.File, format document.Format) string {
	mediaType := f.MediaType()
	switch {
	case format == document.XLSX:
		return "xlsx"
	case format != document.Plain:
		return "text"
	case strings.HasSuffix(mediaType, "/csv") || strings.HasSuffix(mediaType, "-separated-values"):
		return "csv"
	case strings.HasSuffix(mediaType, "/json") || strings.HasSuffix(mediaType, "+json"):
		return "json"
	case strings.HasSuffix(mediaType, "/xml") || strings.HasSuffix(mediaType, "+xml"):
		return "xml"
	}
	byExtension := map[string]string{".csv": "csv", ".tsv": "csv", ".json": "json", ".xml": "xml"}
	return cmp.Or(byExtension[strings.ToLower(path.Ext(f.Name))], "text")
}

func parseText(ctx context.Context, text, as string) (any, error) {
	const parsedCopies = 3 // A parsed value takes several times the memory of its text.
	if err := memory.TakeForText(ctx, parsedCopies*len(text)); err != nil {
		return nil, err
	}
	release := value.AcquireParseSlot(len(text))
	defer release()
	switch as {
	case "json":
		return value.Parse([]byte(text))
	case "csv":
		return table.FromCSV(text)
	default:
		return xmlvalue.Parse(text, nil)
	}
}
