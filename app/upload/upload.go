// Package upload reads the files in a request, for the API and the pages alike.
package upload

import (
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"

	"millrace/app/core/format"
	"millrace/app/core/problem"
	"millrace/app/core/value"
)

const maxRequest = 16 << 20

// Files returns each part of a multipart request, or else its body, as a file.
func Files(r *http.Request) ([]format.File, error) {
	r.Body = http.MaxBytesReader(nil, r.Body, maxRequest)
	parts, err := r.MultipartReader()
	if err != nil {
		file, err := read("", r.Body)
		return []format.File{file}, err
	}
	var files []format.File
	for {
		part, err := parts.NextPart()
		switch {
		case errors.Is(err, io.EOF) && len(files) == 0:
			return nil, problem.New(problem.Invalid, "No file was sent. Choose a JSON or YAML file.")
		case errors.Is(err, io.EOF):
			return files, nil
		case err != nil:
			return nil, unreadable(err)
		}
		file, err := read(fileName(part), part)
		if err != nil {
			return nil, err
		}
		if field := part.FormName(); file.Name == "" && len(file.Data) > 0 && field != "file" && field != "files" {
			return nil, problem.New(problem.Invalid, "This call takes no field %q. Send each file as a part with a file name.", value.Shorten(field, 80))
		}
		if file.Name != "" || len(file.Data) > 0 { // A browser sends an empty part when nothing was chosen.
			files = append(files, file)
		}
	}
}

// fileName keeps the folders that Part.FileName drops, so that problems name the file as its sender does.
func fileName(part *multipart.Part) string {
	_, parameters, _ := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
	return value.Shorten(value.Printable(parameters["filename"]), 500)
}

func read(name string, from io.Reader) (format.File, error) {
	data, err := io.ReadAll(io.LimitReader(from, format.MaxBytes+1))
	if err != nil {
		return format.File{}, unreadable(err)
	}
	if len(data) > format.MaxBytes {
		return format.File{}, &problem.Error{Code: problem.TooLarge, Message: "Nothing was saved.", Problems: []problem.Problem{{File: name, Message: format.ErrTooLarge.Error()}}}
	}
	return format.File{Name: name, Data: data}, nil
}

func unreadable(err error) error {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return problem.New(problem.TooLarge, "Together, the files are larger than the limit of %d MiB. Send fewer at a time.", maxRequest>>20)
	}
	return problem.New(problem.Invalid, "The upload can't be read: %v. Send it again.", err)
}
