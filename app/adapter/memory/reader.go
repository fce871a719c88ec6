package memory

import (
	"context"
	"io"
)

// growth is the factor by which a reader's allowance grows.
const growth = 4

// reader takes bytes ahead of what it reads.
type reader struct {
	ctx    context.Context
	source io.Reader
	most   int
	// read is how much has been read, allowed how much may be, and paid how much of that bytes were taken for.
	read, allowed, paid int
}

// NewReader is for a text whose length is unknown, or is only what its sender claims. It takes bytes in growing
// steps as the text arrives, and gives back those left over at its end. The caller must stop reading after most.
func NewReader(ctx context.Context, source io.Reader, most int) io.Reader {
	if most <= Small {
		return source
	}
	return &reader{ctx: ctx, source: source, most: most, allowed: Small}
}

func (r *reader) Read(p []byte) (int, error) {
	// It reads one byte beyond the allowance, which tells a text that ends there from one that goes on.
	if r.read > r.allowed && r.allowed < r.most {
		next := min(growth*r.allowed, r.most)
		if err := Take(r.ctx, copies*(next-r.paid)); err != nil {
			return 0, err
		}
		r.allowed = next
		r.paid = next
	}
	if r.allowed < r.most {
		p = p[:min(len(p), r.allowed+1-r.read)]
	}
	n, err := r.source.Read(p)
	r.read += n
	if err != nil && r.paid > r.read {
		Correct(r.ctx, copies*(r.read-r.paid))
		r.paid = r.read
	}
	return n, err
}
