package db

import (
	"encoding/json"
	"strings"

	"github.com/google/uuid"
)

// Push adds a value to one column of a statement that takes its rows as an array for each column.
func Push[T any](column *[]T, v T) { *column = append(*column, v) }

// IDArray writes a list of ids as one value of such a column, since unnest would flatten an array of arrays.
func IDArray(ids uuid.UUIDs) string { return "{" + strings.Join(ids.Strings(), ",") + "}" }

// IDOrNil reads a column that may be null.
func IDOrNil(id *uuid.UUID) uuid.UUID {
	if id == nil {
		return uuid.Nil
	}
	return *id
}

// EncodeJSON writes one of our own structs for a text column. It panics on a type that JSON can't hold.
func EncodeJSON(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// EncodeJSONUnlessZero is EncodeJSON, but writes the zero value as "".
func EncodeJSONUnlessZero[T comparable](v T) string {
	var zero T
	if v == zero {
		return ""
	}
	return EncodeJSON(v)
}

// DecodeJSON reads what those two wrote. Empty text leaves into as it is.
func DecodeJSON(text string, into any) error {
	if text == "" || text == "{}" {
		return nil
	}
	return json.Unmarshal([]byte(text), into)
}
