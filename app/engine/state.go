package engine

import (
	"github.com/google/uuid"

	"millrace/app/run"
	"millrace/app/value"
)

// A run with hundreds of steps side by side has a large state. Decoding it for
// each of them would cost the square of their number, so it is shared through the cache.

// sharedState is a state and its stored text. Advance never changes the state that it is given.
type sharedState struct {
	run.State
	text     string
	revision int
}

// written is the latest large state that this server has committed for a run, if it has one.
func (e *Engine) written(id uuid.UUID) (sharedState, bool) {
	shared, ok := e.values.peek(valueKey{run: id, kind: "written"}).(sharedState)
	return shared, ok
}

// largeState is the state at that revision or a later one. Workers share it, so none of them may cancel its reading.
func (e *Engine) largeState(id uuid.UUID, revision int) (run.State, error) {
	if shared, ok := e.written(id); ok && shared.revision >= revision {
		return shared.State, nil
	}
	v, err := e.values.get(valueKey{id, "state", revision},
		func() (string, error) { return e.reads.LargeState(e.life, id) },
		func(text value.JSON) (any, error) {
			var state run.State
			err := decode(string(text), &state)
			return state, err
		})
	state, _ := v.(run.State)
	return state, err
}

// decodeState goes by the text and not the revision, since what it returns will be written back.
func (e *Engine) decodeState(id uuid.UUID, text string) (state run.State, err error) {
	if shared, ok := e.written(id); ok && shared.text == text {
		return shared.State, nil
	}
	err = decode(text, &state)
	return state, err
}

// shareStates is for after the commit.
func (t *transaction) shareStates() {
	for _, r := range t.runs {
		if len(r.written) > smallValue {
			t.values.put(valueKey{run: r.id, kind: "written"}, sharedState{r.state, r.written, r.revision}, 2*len(r.written))
		}
	}
}
