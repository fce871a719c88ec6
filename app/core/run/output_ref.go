package run

import (
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"millrace/app/core/value"
)

// What a child run gives its parent stays in the child's rows. The parent's stored output has a reference in its place,
// which is replaced by the value when the output is read. A run that has ended never changes, and retention deletes
// a run only together with the parents and retries that may refer to it.

const (
	// refMark stands before and after a reference. JSON can't hold this character unescaped, so no data can pass for one.
	refMark = "\x01"
	// maxCopiedBytes is the size up to which a value is copied, which costs less than looking it up.
	maxCopiedBytes = 1 << 10
)

// RefKind says which of a child's values a reference stands for. The kinds are stored, so they never change.
type RefKind string

// The kinds of reference.
const (
	ResultRef  RefKind = "result"
	OutputsRef RefKind = "outputs"
)

// OutputRef stands for a child run's result, or for the object of its steps' outputs.
type OutputRef struct {
	Kind RefKind
	Run  uuid.UUID
	// Bytes is the size of the value, with any references in it replaced too.
	Bytes int
}

// ReferTo returns what a parent stores for one of its child's values: a reference or, for a small value, the value itself.
func ReferTo(kind RefKind, child uuid.UUID, stored value.JSON) value.JSON {
	size := OutputBytes(stored)
	if size <= maxCopiedBytes {
		return stored
	}
	return value.JSON(fmt.Sprintf("%s%s %s %d%[1]s", refMark, kind, child, size))
}

// HasRefs reports whether a stored output holds references, and so is not JSON yet.
func HasRefs(stored value.JSON) bool { return strings.Contains(string(stored), refMark) }

// OutputBytes returns the size that a stored output has once its references are replaced. Limits apply to this size.
func OutputBytes(stored value.JSON) int {
	size := 0
	for text, ref := range SplitRefs(stored) {
		size += len(text) + ref.Bytes
	}
	return size
}

// SplitRefs goes through a stored output. It yields each stretch of plain text with the reference that follows it,
// which is zero after the last.
func SplitRefs(stored value.JSON) iter.Seq2[string, OutputRef] {
	return func(yield func(string, OutputRef) bool) {
		rest := string(stored)
		for {
			text, after, found := strings.Cut(rest, refMark)
			if !found {
				yield(text, OutputRef{})
				return
			}
			var ref string
			ref, rest, _ = strings.Cut(after, refMark)
			if !yield(text, parseRef(ref)) {
				return
			}
		}
	}
}

// parseRef reads what ReferTo has written. A damaged reference names no run, which its reader reports.
func parseRef(text string) OutputRef {
	kind, rest, _ := strings.Cut(text, " ")
	child, size, _ := strings.Cut(rest, " ")
	id, _ := uuid.Parse(child)
	bytes, _ := strconv.Atoi(size)
	return OutputRef{Kind: RefKind(kind), Run: id, Bytes: bytes}
}
