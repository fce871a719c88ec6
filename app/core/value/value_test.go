package value_test

import (
	"encoding/json"
	"errors"
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"millrace/app/core/value"
)

func parse(t *testing.T, text string) any {
	t.Helper()
	v, err := value.Parse([]byte(text))
	if err != nil {
		t.Fatalf("parse %s: %v", text, err)
	}
	return v
}

var numbers = rapid.StringMatching(`-?(0|[1-9][0-9]{0,24})(\.[0-9]{1,6})?([eE][-+]?[0-9]{1,2})?`)

func values(depth int) *rapid.Generator[any] {
	return rapid.Custom(func(t *rapid.T) any {
		switch rapid.IntRange(0, 3+2*min(depth, 1)).Draw(t, "kind") {
		case 0:
			return nil
		case 1:
			return rapid.Bool().Draw(t, "bool")
		case 2:
			return value.Number(numbers.Draw(t, "number"))
		case 3:
			return rapid.String().Draw(t, "text")
		case 4:
			return append([]any{}, rapid.SliceOfN(values(depth-1), 0, 4).Draw(t, "list")...)
		}
		object := value.NewObject()
		for _, key := range rapid.SliceOfN(rapid.String(), 0, 16).Draw(t, "keys") {
			object.Set(key, values(depth-1).Draw(t, "member"))
		}
		return object
	})
}

func TestEncodingRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := values(2).Draw(t, "value")
		encoded := value.Encode(v)
		if !json.Valid([]byte(encoded)) {
			t.Fatalf("%s is not JSON", encoded)
		}
		back, err := encoded.Value()
		if err != nil || value.Encode(back) != encoded || !value.Equal(v, back) {
			t.Fatalf("%s came back as %s (%v)", encoded, value.Encode(back), err)
		}
	})
}

func TestParseKeepsDigitsAndOrder(t *testing.T) {
	for text, want := range map[string]value.JSON{
		`{"z": 8202522731445525542, "a": [1.10, 1e400, "\u0000<é"]}`: `{"z":8202522731445525542,"a":[1.10,1e400,"\u0000<é"]}`,
		"\uFEFF[1]":                `[1]`,
		`{"a": 1, "b": 2, "a": 3}`: `{"a":3,"b":2}`,
		`"\udc59"`:                 "\"\uFFFD\"",
	} {
		if got := value.Encode(parse(t, text)); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for _, text := range []string{"", "{", `{"a":}`, "[1,]", "1 2", "nul"} {
		if v, err := value.Parse([]byte(text)); err == nil {
			t.Errorf("%q was read as %v", text, v)
		}
	}
	nest := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	if _, err := value.Measure(parse(t, nest(value.MaxDepth))); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if _, err := value.Parse([]byte(nest(value.MaxDepth + 1))); !errors.Is(err, value.ErrTooDeep) {
		t.Errorf("past the limit: %v", err)
	}
}

func TestNumbersCompareLikeFractions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := numbers.Draw(t, "a"), numbers.Draw(t, "b")
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		if got := value.Number(a).Compare(value.Number(b)); got != x.Cmp(y) {
			t.Fatalf("%s against %s is %d, want %d", a, b, got, x.Cmp(y))
		}
	})
}

func TestEqual(t *testing.T) {
	for pair, want := range map[string]bool{
		`[5, "5"]`:                             true,
		`["5", 5.0]`:                           true,
		`["07", "7"]`:                          false,
		`[true, "true"]`:                       true,
		`[1, true]`:                            false,
		`[null, ""]`:                           false,
		`["", null]`:                           false,
		`[0, ""]`:                              false,
		`[null, null]`:                         true,
		`["a", ["a"]]`:                         false,
		`[9007199254740993, 9007199254740992]`: false,
		`[{"a": 1, "b": 2}, {"b": 2, "a": 1}]`: true,
		`[{"a": 1}, {"a": 1, "b": 2}]`:         false,
	} {
		sides := parse(t, pair).([]any)
		if value.Equal(sides[0], sides[1]) != want {
			t.Errorf("%s: want %v", pair, want)
		}
	}
}

func TestCompareOrdersOnlyWhatIsAlike(t *testing.T) {
	for pair, want := range map[string]int{
		`[10, "9"]`:                    1,
		`[" 10", "9"]`:                 1,
		`["2026-01-09", "2026-01-10"]`: -1,
		`[2, 2.0]`:                     0,
	} {
		sides := parse(t, pair).([]any)
		if got, err := value.Compare(sides[0], sides[1]); got != want || err != nil {
			t.Errorf("%s is %d, %v; want %d", pair, got, err, want)
		}
	}
	for _, pair := range []string{
		`["1,200", 1000]`,
		`["1,200", "1000"]`,
		`[null, 1]`,
		`["", 0]`,
		`[true, false]`,
		`[[1], [2]]`,
		`["NaN", 1]`,
	} {
		sides := parse(t, pair).([]any)
		if _, err := value.Compare(sides[0], sides[1]); err == nil {
			t.Errorf("%s was ordered", pair)
		}
	}
}

func TestContainsAndTruthy(t *testing.T) {
	for pair, want := range map[string]bool{
		`["Hello", "ell"]`:  true,
		`["Hello", "hell"]`: false,
		`[[1, 2], "2"]`:     true,
		`[["ab"], "a"]`:     false,
		`["a", null]`:       false,
		`[null, ""]`:        false,
	} {
		sides := parse(t, pair).([]any)
		if value.Contains(sides[0], sides[1]) != want {
			t.Errorf("contains %s: want %v", pair, want)
		}
	}
	for text, want := range map[string]bool{
		`0`:      false,
		`0.0`:    false,
		`[]`:     false,
		`{}`:     false,
		`""`:     false,
		`null`:   false,
		`"0"`:    true,
		`[0]`:    true,
		`1e-999`: true,
	} {
		if value.Truthy(parse(t, text)) != want {
			t.Errorf("truthy %s: want %v", text, want)
		}
	}
}
