package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/service/audit"
	"millrace/app/service/live"
	"millrace/db"
)

// MaxReviewNote is in bytes.
const MaxReviewNote = 8 << 10

// Review is where a version stands with the admins. It is empty for one that needed none.
type Review string

// The reviews. A pending version is replaced by the next save.
const (
	Pending  Review = "pending"
	Approved Review = "approved"
	Rejected Review = "rejected"
	Replaced Review = "replaced"
)

// Clears reports whether a version with this review may run.
func (r Review) Clears() bool { return r == "" || r == Approved }

// RequiresReview reports whether a tenant's new versions wait for an admin.
func (c *Catalog) RequiresReview(ctx context.Context, tenant access.Tenant) (bool, error) {
	return c.queries.RequiresReview(ctx, tenant.ID)
}

// RequireReview applies to later saves. What runs goes on running, and what is pending stays so.
func (c *Catalog) RequireReview(ctx context.Context, caller access.Caller, required bool) error {
	return c.inTransaction(ctx, caller, func(s saver) error {
		changed, err := s.queries.SetRequiresReview(ctx, db.SetRequiresReviewParams{ID: caller.Tenant.ID, RequiresReview: required})
		if err != nil || changed == 0 {
			return err
		}
		detail := "Not required"
		if required {
			detail = "Required"
		}
		return audit.Record(ctx, s.queries, audit.Did(caller, "tenant.review", caller.Tenant.Path(), "%s", detail))
	})
}

// reviewFor decides whether a spec makes a version, and whether that must wait. Agents and the rest are
// reviewed too, since they decide what an approved workflow does. Only admins change credentials.
func (s saver) reviewFor(ctx context.Context, e Entry, hash string) (_ Review, isNew bool, _ error) {
	required, err := s.queries.RequiresReview(ctx, s.caller.Tenant.ID)
	switch {
	case hash == e.Latest.Hash && (e.Review.Clears() || e.Review == Pending && required):
		return "", false, err
	case !required || e.Kind == resource.KindCredential:
		return "", true, err
	case hash != e.Hash || e.Idle:
		return Pending, true, err
	}
	// The save goes back to what runs. That changes nothing, unless it makes a Model the last one saved as the default.
	running, err := s.versions.load(ctx, s.queries, s.caller.Tenant.ID, e.VersionID)
	if err != nil {
		return "", false, err
	}
	replaced, err := s.defaultReplacedBy(ctx, s.queries, s.caller.Tenant, e, running)
	if replaced != "" {
		return Pending, true, err
	}
	return "", true, err
}

// checkSwitchReviewed keeps an editor from changing what runs by a promotion, where review is required.
// They may move on to a later version that an admin has approved. Going back is a change like any other.
func (s saver) checkSwitchReviewed(ctx context.Context, e Entry, to Revision) error {
	if s.caller.Can(access.Administer) || to.Hash == e.Hash || to.Review == Approved && to.Number > e.Version {
		return nil
	}
	required, err := s.queries.RequiresReview(ctx, s.caller.Tenant.ID)
	if err != nil || !required {
		return err
	}
	return problem.New(problem.Conflict, "Here a change to what runs needs a review, and no admin has approved version %d "+
		"in place of version %d. Ask an admin to promote it.", to.Number, e.Version)
}

// Unreviewed refuses an entry that has no version which may run.
func (e Entry) Unreviewed() error {
	switch {
	case !e.Idle:
		return nil
	case e.Review == Pending:
		return problem.New(problem.Conflict, "The %s %q can't run until an admin has approved it. Ask one to review it.", resource.Nouns[e.Kind], e.Name)
	default:
		return problem.New(problem.Conflict, "The %s %q can't run, because it was rejected. See the note in its history, and save it again.", resource.Nouns[e.Kind], e.Name)
	}
}

// MayTry refuses to test a draft where the tenant requires review, unless it says just what has been approved.
func (c *Catalog) MayTry(ctx context.Context, tenant access.Tenant, d *Draft) error {
	required, err := c.RequiresReview(ctx, tenant)
	hash, saved := hashOf(value.Encode(d.Resource.Spec)), d.Saved
	if err != nil || !required || hash == saved.Hash && !saved.Idle || hash == saved.Latest.Hash && saved.Review.Clears() {
		return err
	}
	return problem.New(problem.Conflict, "Here nothing runs until an admin has approved it, not even in a test. Save the draft, and test it once it is approved.")
}

// MayTryAlone refuses a test of one step where the tenant requires review. It would pass over the approvals before that step.
func (c *Catalog) MayTryAlone(ctx context.Context, tenant access.Tenant) error {
	required, err := c.RequiresReview(ctx, tenant)
	if required {
		return problem.New(problem.Conflict, "Here a step runs only as an admin has approved it, after the steps before it. Test the whole workflow.")
	}
	return err
}

// checkUnreviewed keeps an editor from steering what runs by the metadata, which no version has.
// Templates and clients call aliases too, so none is known to be unused. A new workflow's is shown in its first review.
func (s saver) checkUnreviewed(ctx context.Context, e, old Entry) error {
	moved := e.Alias != old.Alias
	isDescribedToModels := e.Kind == resource.KindAgent || e.Kind == resource.KindSkill || e.Kind == resource.KindWorkflow
	retold := e.Description != old.Description && isDescribedToModels && !old.Idle
	if old.Version == 0 || !moved && !retold || s.caller.Can(access.Administer) {
		return nil
	}
	required, err := s.queries.RequiresReview(ctx, s.caller.Tenant.ID)
	if err != nil || !required {
		return err
	}
	if moved {
		return problem.New(problem.Conflict, "Nothing was saved. An alias decides which workflow a call runs, "+
			"so here only an admin may change that of %q. Leave it as it was, or ask one.", e.Name)
	}
	users, err := usersOf(ctx, s.queries, s.caller.Tenant, old)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(users, func(user Entry) bool { return user.Kind == resource.KindAgent || user.Kind == resource.KindPlaybook }) {
		return problem.New(problem.Conflict, "Nothing was saved. Models read the description of %q, "+
			"so here only an admin may change it. Leave it as it was, or ask one.", e.Name)
	}
	return nil
}

// Submission is a version that waits for review.
type Submission struct {
	Kind, Name, Title string
	Number            int
	CreatedBy         string
	CreatedAt         time.Time
}

// Submissions lists a tenant's, newest first.
func (c *Catalog) Submissions(ctx context.Context, tenant access.Tenant) ([]Submission, error) {
	rows, err := c.queries.PendingVersions(ctx, tenant.ID)
	all := make([]Submission, len(rows))
	for i, row := range rows {
		all[i] = Submission(row)
	}
	return all, err
}

// Judge approves or rejects the version that the admin has looked at, and no later one.
func (c *Catalog) Judge(ctx context.Context, caller access.Caller, kind, ref string, number int, approved bool, note string) (e Entry, _ error) {
	note = value.Printable(strings.TrimSpace(note))
	err := c.inTurn(ctx, caller, func(s saver) (err error) {
		switch e, err = get(ctx, s.queries, caller.Tenant, kind, ref); {
		case err != nil:
			return err
		case len(note) > MaxReviewNote:
			return problem.New(problem.Invalid, "The note is longer than the limit of %d KiB. Shorten it.", MaxReviewNote>>10)
		case number != e.Latest.Version || e.Review != Pending:
			return problem.New(problem.Conflict, "Version %d of %q doesn't wait for review: it was decided, or a later save replaced it. Look at its latest version, which is %d.", number, e.Name, e.Latest.Version)
		}
		action := "review.reject"
		if e.Review = Rejected; approved {
			e.Review, action = Approved, "review.approve"
		}
		err = cmp.Or(s.queries.SettleReview(ctx, db.SettleReviewParams{TenantID: caller.Tenant.ID, ID: e.Latest.VersionID, Review: string(e.Review), ReviewedBy: caller.Name, ReviewNote: note}),
			audit.Record(ctx, s.queries, audit.Did(caller, action, e.Name, "Version %d of the %s", number, resource.Nouns[kind])),
			live.Send(ctx, s.queries, live.RunsChanged(caller.Tenant.ID)))
		if err == nil && approved {
			e, err = s.cleared(ctx, e)
		}
		return err
	})
	return e, err
}
