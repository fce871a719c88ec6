package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"millrace/app/adapter/outbound"
	"millrace/app/adapter/secret"
	"millrace/app/core/file"
)

// Export passes the bytes of one of the workspace's files to save. It masks the secrets in a text, and reports whether
// there were any. It refuses any other file that holds one, since a mask would damage it.
func (w *Workspace) Export(ctx context.Context, name string, save func(io.Reader) error) (masked bool, err error) {
	opened, info, err := w.openRegular(name, os.O_RDONLY)
	if err != nil {
		return false, explainFileError(err)
	}
	defer opened.Close()
	if info.Size() > file.MaxBytes {
		return false, outbound.Refusal(fmt.Sprintf(
			"%q is larger than the limit of %d GiB; compress it or split it", name, file.MaxBytes>>30))
	}
	// Each reading ends at the same place, even if another command is adding to the file.
	fromStart := func() io.Reader { return io.NewSectionReader(opened, 0, info.Size()) }
	if w.masker.IsEmpty() {
		return false, save(fromStart())
	}

	found, err := scanForSecrets(ctx, fromStart(), w.masker)
	switch {
	case err != nil:
		return false, err
	case !found.hasSecret:
		return false, save(fromStart())
	case found.isText:
		return true, save(&maskingReader{source: fromStart(), stream: secret.Stream{Masker: w.masker}})
	default:
		return false, outbound.Refusal(fmt.Sprintf("%q holds a secret that this run has used, "+
			"and is not a text in which that could be masked; keep the secret out of it", name))
	}
}

type scanResult struct{ isText, hasSecret bool }

// scanForSecrets reads a chunk at a time. In what is not text it looks only for distinctive secrets, since the others
// would turn up there by chance.
func scanForSecrets(ctx context.Context, content io.Reader, masker *secret.Masker) (scanResult, error) {
	var (
		window                 bytes.Buffer
		isText                 bool
		hasAny, hasDistinctive bool
		distinctive            = masker.Shared()
	)
	for isFirst := true; ctx.Err() == nil; isFirst = false {
		length, err := window.ReadFrom(io.LimitReader(content, scanChunkBytes))
		if err != nil {
			return scanResult{}, err
		}
		data := window.Bytes()
		if isFirst {
			isText = strings.HasPrefix(http.DetectContentType(data), "text/")
		}
		isText = isText && bytes.IndexByte(data, 0) < 0
		hasAny = hasAny || isText && containsSecret(data, masker)
		hasDistinctive = hasDistinctive || (hasAny || !isText) && containsSecret(data, distinctive)
		if length < scanChunkBytes {
			return scanResult{isText: isText, hasSecret: hasDistinctive || isText && hasAny}, nil
		}
		window.Next(len(data) - scanOverlapBytes)
	}
	return scanResult{}, ctx.Err()
}

// maskingReader masks a text as it is read.
type maskingReader struct {
	source io.Reader
	stream secret.Stream
	// ready is masked, and has not been read yet.
	ready   bytes.Buffer
	isAtEnd bool
}

func (r *maskingReader) Read(p []byte) (int, error) {
	for r.ready.Len() == 0 && !r.isAtEnd && len(p) > 0 {
		n, err := r.source.Read(p)
		r.isAtEnd = errors.Is(err, io.EOF)
		if err != nil && !r.isAtEnd {
			return 0, err
		}
		r.ready.WriteString(r.stream.Next(string(p[:n])))
		if r.isAtEnd {
			r.ready.WriteString(r.stream.Rest())
		}
	}
	return r.ready.Read(p)
}
