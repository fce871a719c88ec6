package workspace_test

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"millrace/app/adapter/workspace"
	"millrace/app/core/shell"
	. "millrace/app/e2e/apptest"
)

func TestInputThatBreaksOffIsNotTakenForWhole(t *testing.T) {
	f := newFixture(t, "offline")
	broken := errors.New("the database is away")
	_, err := f.Run(t.Context(), workspace.Command{
		Script: shell.Script{Code: "cat > /dev/null && touch finished"},
		Stdin:  io.MultiReader(strings.NewReader("the first half"), iotest.ErrReader(broken)),
		Output: f.NewOutput(&f.masker, ignoreText),
	})
	Equal(t, err, broken)
	Equal(t, f.sh("ls"), "")
}
