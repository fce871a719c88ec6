package formpage

import (
	"context"
	"io"
	"time"

	"millrace/app/adapter/filestore"
	"millrace/app/core/file"
	"millrace/app/core/problem"
	"millrace/db"
)

const (
	// strangerFileLife is how long a stranger's file is kept if no run takes it. That leaves time to correct a mistake.
	strangerFileLife = time.Hour
	// countedBlock is how many bytes of a file are counted at once. It is the size of the store's chunks, so each of
	// those is counted before it is written.
	countedBlock = 1 << 20
)

// Save stores one of the form's files. It returns filestore.ErrTooLarge for one that a limit keeps out, and Send then
// says which limit that was.
func (s *Submission) Save(ctx context.Context, name, contentType string, from io.Reader) (file.File, error) {
	if s.refusal != nil {
		return file.File{}, filestore.ErrTooLarge
	}
	if s.form.IsPublic() {
		from = &countedFile{ctx: ctx, submission: s, name: file.CleanName(name), source: from}
	}
	saved, err := s.files().Save(ctx, name, contentType, from)
	if err != nil {
		return file.File{}, err
	}
	s.fileIDs = append(s.fileIDs, saved.ID)
	s.fileBytes += saved.Size
	if !s.form.IsPublic() {
		return saved, nil
	}
	return saved, s.files().ExpireIn(ctx, saved.ID, strangerFileLife)
}

func (s *Submission) files() filestore.Files { return s.forms.files.Of(s.form.Tenant.ID) }

// discardFiles has the files of a repeat deleted now. The run has those of the first submission.
func (s *Submission) discardFiles(ctx context.Context) {
	for _, id := range s.fileIDs {
		db.LogFailure("discard the file of a repeated form", s.files().ExpireIn(ctx, id, 0))
	}
}

// countedFile holds a stranger's file to the limits while it is read.
type countedFile struct {
	ctx        context.Context
	submission *Submission
	name       string
	source     io.Reader

	read, counted int64
}

func (c *countedFile) Read(p []byte) (int, error) {
	n, readErr := c.source.Read(p)
	c.read += int64(n)
	s := c.submission
	if s.fileBytes+c.read > MaxPublicFileBytes {
		s.refusal = problem.New(problem.TooLarge,
			"The file %q is too large: this form takes %d MiB of files in all. Choose a smaller one, and send it again.",
			c.name, MaxPublicFileBytes>>20)
	}
	uncounted := c.read - c.counted
	if uncounted >= countedBlock || uncounted > 0 && readErr != nil {
		if err := s.useBytes(c.ctx, uncounted); err != nil {
			return 0, err
		}
		c.counted = c.read
	}
	if s.refusal != nil {
		return 0, filestore.ErrTooLarge
	}
	return n, readErr
}
