package format

import (
	"cmp"

	"github.com/aymanbagabas/go-udiff"

	"millrace/app/core/value"
)

// Diff is what changed between two specs, written as YAML.
type Diff struct {
	udiff.UnifiedDiff
	// Moved is set if only positions on the canvas did. Those are never listed.
	Moved bool
}

// Compare takes nil for a spec that didn't exist.
func Compare(before, after *value.Object) (Diff, error) {
	var old string
	var oldErr error
	if before != nil {
		old, oldErr = YAML(WithoutPositions(before))
	}
	text, err := YAML(WithoutPositions(after))
	if err = cmp.Or(oldErr, err); err != nil {
		return Diff{}, err
	}
	unified, err := udiff.ToUnifiedDiff("before", "after", old, udiff.Lines(old, text), 4)
	return Diff{unified, old == text && !value.Identical(before, after)}, err
}

// WithoutPositions is a spec with nothing of where its steps are drawn.
func WithoutPositions(spec *value.Object) *value.Object {
	if !spec.Has("steps") {
		return spec
	}
	plain, steps := spec.Without(), []any{}
	for _, step := range spec.Objects("steps") {
		step = step.Without("position")
		if block := step.Object("subworkflow").Without(); block.Object("inline") != nil {
			block.Set("inline", WithoutPositions(block.Object("inline")))
			step.Set("subworkflow", block)
		}
		steps = append(steps, step)
	}
	plain.Set("steps", steps)
	return plain
}
