package catalog

import "testing"

func TestEditorPageIsBehind(t *testing.T) {
	tests := []struct {
		name        string
		crossed     int
		seen, stamp string
		want        bool
		wantCrossed int
	}{
		{name: "it has seen the latest change", crossed: 2, seen: "other.1", stamp: "other.1"},
		{name: "it has not yet had the answer to its own change", seen: "own.1", stamp: "own.4"},
		{name: "another page has made a change", seen: "own.4", stamp: "other.1", want: true, wantCrossed: 5},
		{name: "it still hasn't seen that change", crossed: 3, seen: "own.2", stamp: "own.4", want: true, wantCrossed: 3},
		{name: "it has seen that change since", crossed: 3, seen: "own.3", stamp: "own.4", wantCrossed: 3},
	}
	for _, test := range tests {
		page := editorPage{id: "own", number: 5, Crossed: test.crossed}
		if got := page.isBehind(test.seen, test.stamp); got != test.want || page.Crossed != test.wantCrossed {
			t.Errorf("%s: got %t, and Crossed is %d", test.name, got, page.Crossed)
		}
	}
}
