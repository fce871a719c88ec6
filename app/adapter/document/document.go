// Package document reads PDF, DOCX, XLSX and text files, and writes XLSX. Anybody may have made a file, so all reading
// is bounded in memory and ends with its context. An error about a file is a problem.Error that names the remedy.
package document

import (
	"context"
	"errors"
	"io"

	"millrace/app/adapter/filestore"
	"millrace/app/adapter/memory"
	"millrace/app/core/file"
	"millrace/app/core/problem"
	"millrace/app/core/text"
	"millrace/app/core/value"
)

// Document is a file whose format has been found. It serves one piece of work.
type Document struct {
	file   file.File
	format Format
	source *source
	// archive is nil unless the format is DOCX or XLSX.
	archive *archive
}

// Text returns the text of a stored PDF, DOCX, XLSX (as CSV) or text file. The encoding may be empty.
func Text(ctx context.Context, files filestore.Files, f file.File, encoding string) (string, error) {
	reader, err := files.Open(ctx, f)
	if err != nil {
		return "", err
	}
	d, err := Open(ctx, f, reader)
	if err != nil {
		return "", err
	}
	return d.Text(ctx, encoding)
}

// Open finds the format of a file. It refuses one that is not the document that its name or type says.
func Open(ctx context.Context, f file.File, content io.ReaderAt) (*Document, error) {
	d := &Document{file: f, source: &source{content: content}}
	if err := d.findFormat(ctx); err != nil {
		return nil, d.explain(ctx, err)
	}
	return d, nil
}

// Format returns the document's format.
func (d *Document) Format() Format { return d.format }

// Text returns the document's text. The encoding matters only to a text file. If it is empty, the file itself says.
func (d *Document) Text(ctx context.Context, encoding string) (string, error) {
	content, err := d.readText(ctx, encoding)
	return content, d.explain(ctx, err)
}

func (d *Document) readText(ctx context.Context, encoding string) (string, error) {
	switch d.format {
	case PDF:
		return pdfText(ctx, d.source, d.file.Size)
	case DOCX:
		return docxText(ctx, d.archive)
	case XLSX:
		return xlsxText(ctx, d.archive)
	default:
		return d.decode(ctx, encoding)
	}
}

func (d *Document) decode(ctx context.Context, encoding string) (string, error) {
	if d.file.Size > value.MaxBytes {
		return "", errTooMuchText
	}
	if err := memory.TakeForText(ctx, int(d.file.Size)); err != nil {
		return "", err
	}
	data, err := d.head(value.MaxBytes)
	if err != nil {
		return "", err
	}
	if encoding != "" {
		return text.DecodeAs(data, encoding)
	}
	return text.Decode(data, d.file.Type)
}

// head returns the first bytes of the file, or all of a shorter one.
func (d *Document) head(most int64) ([]byte, error) {
	data := make([]byte, min(most, d.file.Size))
	_, err := io.ReadFull(io.NewSectionReader(d.source, 0, d.file.Size), data)
	return data, err
}

// explain words an error for users. Whatever a parser has met counts as damage, unless the fault is the server's.
func (d *Document) explain(ctx context.Context, err error) error {
	switch {
	case d.source.err != nil && ctx.Err() == nil: // PDFium may have read on without that part.
		return d.source.err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil || errors.Is(err, errNoPDFReader):
		return err
	case errors.Is(err, text.ErrNotText):
		return problem.New(problem.Invalid, "the file %q is %v; if it is text, give its charset, such as windows-1252, "+
			"in the encoding field of an extract step", d.file.Name, err)
	}
	if reason, ok := errors.AsType[refusal](err); ok {
		return problem.New(problem.Invalid, "the file %q %s", d.file.Name, string(reason))
	}
	return problem.New(problem.Invalid, "the file %q is damaged, or is no %s (%s); get or save it again",
		d.file.Name, d.format, value.Shorten(err.Error(), 200))
}

// source remembers the error of a failed read, which the parsers would hide or take for damage.
type source struct {
	content io.ReaderAt
	err     error
}

// ReadAt implements io.ReaderAt.
func (s *source) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.content.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) && offset >= 0 {
		s.err = err
	}
	return n, err
}
