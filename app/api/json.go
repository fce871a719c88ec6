package api

import (
	"encoding/json"

	"github.com/google/uuid"

	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// rawJSON passes stored JSON through untouched, so that numbers and the order of keys survive.
func rawJSON(j value.JSON) json.RawMessage {
	if j == "" {
		return json.RawMessage("null")
	}
	return json.RawMessage(j)
}

// orNull returns nil for an empty text.
func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// idOrNull returns nil for uuid.Nil.
func idOrNull(id uuid.UUID) *string {
	if id == uuid.Nil {
		return nil
	}
	return new(id.String())
}

// parseID returns uuid.Nil for a malformed id. Nothing has that id, so the answer is a plain 404.
func parseID(text string) uuid.UUID {
	id, err := uuid.Parse(text)
	if err != nil {
		return uuid.Nil
	}
	return id
}

// parseObject reads the member of a body that has the given name. It returns nil if that was left out or is null.
func parseObject(name string, data json.RawMessage) (*value.Object, error) {
	if len(data) == 0 {
		return nil, nil
	}
	release := value.AcquireParseSlot(len(data))
	defer release()
	parsed, err := value.Parse(data)
	if err != nil {
		return nil, problem.New(problem.Invalid, "The %s can't be read: %v.", name, err)
	}
	object, isObject := parsed.(*value.Object)
	if !isObject && parsed != nil {
		return nil, problem.New(problem.Invalid,
			"%s must be an object of names and values, not %s.", name, value.Describe(parsed))
	}
	return object, nil
}
