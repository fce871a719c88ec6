package views

import (
	"fmt"

	"millrace/app/core/draft"
)

// theirChange says what someone else has saved since the draft began.
func (e Editor) theirChange() string {
	if e.Theirs.Number == e.Draft.Base.Version {
		return "Someone changed the title, description or tags after you began."
	}
	return fmt.Sprintf("%s saved version %d after you began.", e.Theirs.CreatedBy, e.Theirs.Number)
}

func (e Editor) mergeAdvice() string {
	if len(e.Clashes) == 0 {
		return "Merge to keep their changes and yours."
	}
	unsettled := draft.Unsettled(e.Clashes)
	if unsettled == 0 {
		return "You have chosen for each clash. Merge to keep that, and all other changes of both of you."
	}
	return "Your changes and theirs clash, so nothing is merged yet. " +
		"Choose what to keep in " + Count(unsettled, "place") + ", then merge."
}

func (e Editor) theirChangesURL() string {
	return fmt.Sprintf("%s?from=%d", versionURL(e.Draft.Saved.Name, e.Theirs.Number), e.Draft.Base.Version)
}
