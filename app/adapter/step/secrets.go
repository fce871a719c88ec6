package step

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"millrace/app/adapter/secret"
	"millrace/app/core/value"
)

// RunSecrets shares secrets between the steps of a run, so that each masks what any of them has used.
type RunSecrets interface {
	// Add records a secret before it is sent. A derived one was computed from another by a template.
	Add(plain string, derived bool)
	// List returns those that are known so far.
	List() ([]string, error)
}

// useSecret has a secret masked from now on, in this step and in the others of the run.
func (x *execution) useSecret(plain string) {
	x.masker.Add(plain)
	if x.RunSecrets != nil && secret.IsDistinctive(plain) {
		x.RunSecrets.Add(plain, false)
	}
}

// useDerivedSecret is useSecret for a value that a template has computed from a secret. It tells the other steps
// only in the first item and round, because each of thousands of items may compute a signature of its own.
func (x *execution) useDerivedSecret(plain string) {
	x.masker.Add(plain)
	first := x.Data.Part.Item <= 1 && x.Data.Round <= 1
	if x.RunSecrets != nil && first && len(plain) >= secret.MinLengthInsideWords {
		x.RunSecrets.Add(plain, true)
	}
}

// learnRunSecrets has the secrets of the run's other steps masked in this one. Call it before anything from
// outside is stored, since a parallel step may just have sent a secret.
func (x *execution) learnRunSecrets() error {
	if x.RunSecrets == nil {
		return nil
	}
	known, err := x.RunSecrets.List()
	if err != nil {
		return fmt.Errorf("the run's secrets could not be read, so nothing of this step's can be stored: %w", err)
	}
	for _, plain := range known {
		if secret.IsDistinctive(plain) {
			x.masker.Add(plain)
		}
	}
	return nil
}

// prepareSecrets checks that the secrets which the step names exist, and has them masked before the work begins.
func (x *execution) prepareSecrets() error {
	for _, name := range x.Step.Reads.Secrets {
		if !x.Data.Secrets.Has(name) {
			const message = "there is no secret %q. Add it under Settings or, for `millrace run`, set MILLRACE_SECRET_%[1]s"
			return fmt.Errorf(message, name)
		}
		x.useSecret(x.Data.Secrets.Text(name))
	}
	if x.Workspace == nil {
		return nil
	}
	x.Workspace.UseMasker(&x.masker)
	return x.learnRunSecrets() // A command's output is shown while it runs.
}

var errLostValue = errors.New("it holds the mask " + secret.Mask + " in place of a value, so nothing was sent. " +
	"An earlier step got a secret or a sensitive value there. " +
	"Read it from secret.NAME or straight from its step, or leave it out")

// hasLostValue reports whether a rendered field has the mask where a value was, although the author wrote none.
// A mask inside a longer text, such as a log, doesn't count, unless that text is JSON with the mask as a value.
func hasLostValue(rendered, written any) bool {
	const quotedMask = `"` + secret.Mask + `"`
	found := false
	value.MapText(rendered, func(text string) string {
		if text == secret.Mask || strings.Contains(text, quotedMask) && json.Valid([]byte(text)) {
			found = true
		}
		return text
	})
	return found && !strings.Contains(value.Text(written), secret.Mask)
}
