package workspace

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"millrace/app/adapter/outbound"
	"millrace/app/adapter/secret"
)

// addedMark starts the added lines of a patch. With Git's own +, a line could pass for a file's header.
const addedMark = '>'

// refuseSecrets fails if a commit adds a secret to what the last one had.
func (w *Workspace) refuseSecrets(ctx context.Context, r *repository, commit string) error {
	patch, writer := io.Pipe()
	defer patch.Close()
	go func() {
		writer.CloseWithError(r.pipe(ctx, nil, writer, "diff-tree", "-r", "--patch", "--text", "--unified=0", "--no-renames",
			"--no-prefix", "--output-indicator-new="+string(addedMark), r.Head, commit))
	}()
	file, err := fileWithSecret(patch, w.masker.Shared())
	if err != nil || file == "" {
		return err
	}
	return outbound.Refusal(fmt.Sprintf("nothing was pushed, because the file %q holds a secret that this run has used. "+
		"Keep the secret out of it, or list the file in .gitignore", file))
}

// fileWithSecret names the first file to which a patch adds a secret; "" if there is none.
func fileWithSecret(patch io.Reader, masker *secret.Masker) (string, error) {
	const chunk, overlap = 1 << 20, 256 << 10 // The overlap is longer than any spelling of a secret.
	lines := bufio.NewReaderSize(patch, chunk)
	var file string
	var added []byte
	holdsSecret := func() bool {
		text := strings.ReplaceAll(string(added), "\x00", "") // Without its zero bytes, UTF-16 reads as ASCII.
		return masker.Text(text) != text
	}
	inAddedLine, atLineStart := false, true
	for {
		piece, err := lines.ReadSlice('\n')
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) && !errors.Is(err, io.EOF) {
			return "", err
		}
		if atLineStart {
			inAddedLine = len(piece) > 0 && piece[0] == addedMark
		}
		name, isHeader := strings.CutPrefix(string(piece), "+++ ")
		isHeader = isHeader && atLineStart
		if isHeader || len(added) > chunk || errors.Is(err, io.EOF) {
			if holdsSecret() {
				return file, nil
			}
			added = added[max(len(added)-overlap, 0):]
		}
		switch {
		case errors.Is(err, io.EOF):
			return "", nil
		case isHeader:
			file = strings.Trim(name, "\"\t\n")
			added = append(added[:0], file+"\n"...) // A name can hold a secret too.
		case inAddedLine && atLineStart:
			added = append(added, piece[1:]...)
		case inAddedLine:
			added = append(added, piece...)
		}
		atLineStart = err == nil
	}
}
