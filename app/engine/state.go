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
	text string
}

func stateKey(id uuid.UUID, revision int) valueKey { return valueKey{id, "state", revision} }

// largeState is the state at that revision or a later one. Workers share it, so none of them may cancel its reading.
func (e *Engine) largeState(id uuid.UUID, revision int) (run.State, error) {
	v, err := e.values.get(stateKey(id, revision),
		func() (string, error) { return e.reads.LargeState(e.life, id) },
		func(text value.JSON) (any, error) {
			shared := sharedState{text: string(text)}
			err := decode(shared.text, &shared.State)
			return shared, err
		})
	shared, _ := v.(sharedState)
	return shared.State, err
}

// decodeState compares the text as well as the revision, since what it returns will be written back.
func (e *Engine) decodeState(id uuid.UUID, revision int, text string) (state run.State, err error) {
	if shared, ok := e.values.peek(stateKey(id, revision)).(sharedState); ok && shared.text == text {
		return shared.State, nil
	}
	err = decode(text, &state)
	return state, err
}

// shareStates is for after the commit.
func (t *transaction) shareStates() {
	for i, text := range t.writes.runs.States {
		if r := t.runs[t.writes.runs.Ids[i]]; len(text) > smallValue {
			t.values.replace(stateKey(r.id, r.revision), stateKey(r.id, r.revision+1), sharedState{r.state, text}, 2*len(text))
		}
	}
}
