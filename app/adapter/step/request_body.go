package step

import (
	"io"
	"net/http"
	"strings"

	"millrace/app/adapter/filestore"
	"millrace/app/core/file"
)

// requestBody is a series of texts and files. Its length is known before any file is read, and it can be sent again.
type requestBody struct {
	pieces []bodyPiece
	length int64
}

// bodyPiece is a text, unless it has a file.
type bodyPiece struct {
	text string
	file *file.File
}

func (b *requestBody) addText(text string) {
	b.pieces = append(b.pieces, bodyPiece{text: text})
	b.length += int64(len(text))
}

func (b *requestBody) addFile(f file.File) {
	b.pieces = append(b.pieces, bodyPiece{file: &f})
	b.length += f.Size
}

// Write implements io.Writer.
func (b *requestBody) Write(p []byte) (int, error) {
	b.addText(string(p))
	return len(p), nil
}

// attach checks the body's files, and makes it the body of a request.
func (b *requestBody) attach(request *http.Request, files filestore.Files) error {
	ctx := request.Context()
	var largest int64
	for _, piece := range b.pieces {
		if piece.file == nil {
			continue
		}
		if err := files.Check(ctx, *piece.file); err != nil {
			return err
		}
		largest = max(largest, piece.file.Size)
	}
	if b.length == 0 {
		return nil
	}

	open := func() io.ReadCloser {
		if len(b.pieces) == 1 && b.pieces[0].file == nil { // The transport sends this in one write with the headers.
			return io.NopCloser(strings.NewReader(b.pieces[0].text))
		}
		readers := make([]io.Reader, len(b.pieces))
		for i, piece := range b.pieces {
			readers[i] = strings.NewReader(piece.text)
			if piece.file != nil {
				readers[i] = &lazyFile{open: func() (*filestore.Reader, error) { return files.Open(ctx, *piece.file) }}
			}
		}
		return io.NopCloser(io.MultiReader(readers...))
	}
	request.ContentLength = b.length
	request.Body = open()
	request.GetBody = func() (io.ReadCloser, error) { return open(), nil }
	return takeMemoryForStream(ctx, largest)
}

// lazyFile opens a file when it is first read.
type lazyFile struct {
	open   func() (*filestore.Reader, error)
	reader *filestore.Reader
}

func (f *lazyFile) Read(p []byte) (int, error) {
	if f.reader == nil {
		reader, err := f.open()
		if err != nil {
			return 0, err
		}
		f.reader = reader
	}
	return f.reader.Read(p)
}
