package workspace

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"millrace/app/adapter/outbound"
	"millrace/app/adapter/secret"
)

const (
	// addedMark starts the added lines of a patch. With Git's own "+", an added line could pass for a file's header.
	addedMark = ">"
	// scanChunkBytes is how much added text is searched at a time.
	scanChunkBytes = 1 << 20
	// scanOverlapBytes is how much of it is searched again with the next chunk. It is longer than any spelling of a secret.
	scanOverlapBytes = 256 << 10
)

// checkNoSecrets returns an error if a commit adds one of the run's secrets to what r.Head has.
func (w *Workspace) checkNoSecrets(ctx context.Context, r *repository, commit string) error {
	patch, patchWriter := io.Pipe()
	defer patch.Close()
	go func() {
		err := r.gitPipe(ctx, nil, patchWriter, "diff-tree", "-r", "--patch", "--text", "--unified=0", "--no-renames",
			"--no-prefix", "--output-indicator-new="+addedMark, r.Head, commit)
		patchWriter.CloseWithError(err)
	}()

	file, err := fileWithSecret(patch, w.masker.Shared())
	if err != nil {
		return err
	}
	if file != "" {
		return outbound.Refusal(fmt.Sprintf("nothing was pushed, because the file %q holds a secret that this run has used. "+
			"Keep the secret out of it, or list the file in .gitignore", file))
	}
	return nil
}

// fileWithSecret returns the first file to which a patch adds a secret, or "" if there is none.
// It holds only a bounded part of the patch in memory, so a very long line arrives in several pieces.
func fileWithSecret(patch io.Reader, masker *secret.Masker) (string, error) {
	reader := bufio.NewReaderSize(patch, scanChunkBytes)
	var (
		file        string
		added       []byte // What has been added to the file, and is yet to be searched.
		inAddedLine bool
		atLineStart = true
	)
	for {
		piece, err := reader.ReadSlice('\n')
		atEnd := errors.Is(err, io.EOF)
		lineContinues := errors.Is(err, bufio.ErrBufferFull)
		if err != nil && !atEnd && !lineContinues {
			return "", err
		}
		var header []byte
		var isHeader bool
		if atLineStart {
			header, isHeader = bytes.CutPrefix(piece, []byte("+++ "))
			piece, inAddedLine = bytes.CutPrefix(piece, []byte(addedMark))
		}
		atLineStart = !lineContinues

		if isHeader || atEnd || len(added) > scanChunkBytes {
			if containsSecret(added, masker) {
				return file, nil
			}
			added = added[max(len(added)-scanOverlapBytes, 0):]
		}
		switch {
		case atEnd:
			return "", nil
		case isHeader:
			file = strings.Trim(string(header), "\"\t\n")
			added = append(added[:0], file+"\n"...) // A file's name can hold a secret too.
		case inAddedLine:
			added = append(added, piece...)
		}
	}
}

func containsSecret(data []byte, masker *secret.Masker) bool {
	text := strings.ReplaceAll(string(data), "\x00", "") // Without its zero bytes, UTF-16 reads as ASCII.
	return masker.Text(text) != text
}
