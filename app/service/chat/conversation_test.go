package chat

import (
	"slices"
	"testing"

	"github.com/google/uuid"

	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/service/history"
)

func TestTheAnswerIsAResultsText(t *testing.T) {
	for result, want := range map[value.JSON]string{
		`{"text":"Hello","model":"m"}`: "Hello",
		`"Hello"`:                      "Hello",
		`{"total":3}`:                  `{"total":3}`,
		`{"text":" \n"}`:               "",
		``:                             "",
	} {
		if got := answerOf(result); got != want {
			t.Errorf("%s: got %q, want %q", result, got, want)
		}
	}
}

func TestEachChatIsListedOnceByItsLastMessage(t *testing.T) {
	first, retryOfFirst, second := uuid.UUID{1}, uuid.UUID{2}, uuid.UUID{3}
	failed, retryOfFailed := uuid.UUID{4}, uuid.UUID{5}
	got := lastMessages([]history.Summary{
		{ID: retryOfFailed, Meta: run.Meta{Earlier: []uuid.UUID{failed}}},
		{ID: failed},
		{ID: retryOfFirst, Meta: run.Meta{Earlier: []uuid.UUID{first}}},
		{ID: second, Meta: run.Meta{Chat: []uuid.UUID{first}}},
		{ID: first},
	})
	if want := []uuid.UUID{retryOfFailed, second}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
