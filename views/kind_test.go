package views

import (
	"testing"

	"millrace/static"
)

func TestEveryKindHasItsIcon(t *testing.T) {
	for _, kind := range Kinds {
		t.Run(kind.Name, func(t *testing.T) {
			if static.Icon(kind.Icon) == "" { // It panics if static/vendor/lucide has no such file.
				t.Errorf("the icon %q is empty", kind.Icon)
			}
		})
	}
}
