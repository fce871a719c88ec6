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

// useDerivedSecret shares only what the first item and round compute. Each of thousands may compute a signature of its own.
func (x *execution) useDerivedSecret(plain string) {
	x.masker.Add(plain)
	first := x.Data.Part.Item <= 1 && x.Data.Round <= 1
	if x.RunSecrets != nil && first && len(plain) >= secret.MinInsideWords {
		x.RunSecrets.Add(plain, true)
	}
}

// learnRunSecrets is called before anything from outside is stored, since a step beside this one may just have sent a secret.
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

// prepareSecrets teaches the masker all that it must know before the work begins.
func (x *execution) prepareSecrets() error {
	for _, name := range x.Step.Reads.Secrets {
		if !x.Data.Secrets.Has(name) {
			return fmt.Errorf("there is no secret %q. Add it under Settings or, for `millrace run`, set MILLRACE_SECRET_%[1]s", name)
		}
		x.useSecret(x.Data.Secrets.Text(name))
	}
	if x.Workspace == nil {
		return nil
	}
	x.Workspace.Teach(&x.masker)
	return x.learnRunSecrets() // A command's output is shown while it runs.
}

var errLostValue = errors.New("it holds the mask " + secret.Mask + " in place of a value, so nothing was sent. " +
	"An earlier step got a secret or a sensitive value there. Read it from secret.NAME or straight from its step, or leave it out")

// refuseLostValue keeps a step from writing a mask where a value was. A mask inside a longer text, such as a log, is let through.
func refuseLostValue(rendered, written any) error {
	quoted := `"` + secret.Mask + `"`
	lost := false
	value.MapText(rendered, func(text string) string {
		lost = lost || text == secret.Mask || strings.Contains(text, quoted) && json.Valid([]byte(text))
		return text
	})
	if lost && !strings.Contains(value.Text(written), secret.Mask) {
		return errLostValue
	}
	return nil
}
