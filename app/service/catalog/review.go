package catalog

import (
	"context"
	"fmt"
	"strings"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/service/live"
	"millrace/db"
)

// MaxReviewNote is the length of the longest note on a review, in bytes.
const MaxReviewNote = 8 << 10

// Review is the state of a version's review by an admin.
type Review string

const (
	// NotReviewed means that the version needed no review.
	NotReviewed Review = ""
	// Pending means that the version waits for an admin.
	Pending Review = "pending"
	// Approved means that an admin has allowed the version to run.
	Approved Review = "approved"
	// Rejected means that an admin has refused the version.
	Rejected Review = "rejected"
	// Replaced means that another version was saved while this one was pending.
	Replaced Review = "replaced"
)

// AllowsRunning reports whether a version with this review may run.
func (r Review) AllowsRunning() bool { return r == NotReviewed || r == Approved }

// CheckReviewed returns an error if the resource has no live version, because none has passed its review.
func (e Entry) CheckReviewed() error {
	switch {
	case !e.NoLiveVersion:
		return nil
	case e.Review == Pending:
		return problem.New(problem.Conflict,
			"The %s %q can't run until an admin has approved it. Ask one to review it.", e.kind().Noun, e.Name)
	default:
		return problem.New(problem.Conflict, "The %s %q can't run, because it was rejected. "+
			"See the note in its history, and save it again.", e.kind().Noun, e.Name)
	}
}

// RequiresReview reports whether a tenant's new versions wait for an admin.
func (c *Catalog) RequiresReview(ctx context.Context, tenant access.Tenant) (bool, error) {
	return c.reader(tenant).requiresReview(ctx)
}

func (r reader) requiresReview(ctx context.Context) (bool, error) {
	required, err := r.queries.RequiresReview(ctx, r.tenant.ID)
	if err != nil {
		return false, fmt.Errorf("read whether the tenant requires review: %w", err)
	}
	return required, nil
}

// SetRequiresReview turns review on or off for the tenant's later saves. Live versions stay live, and pending ones
// stay pending.
func (c *Catalog) SetRequiresReview(ctx context.Context, caller access.Caller, required bool) error {
	return c.withTx(ctx, caller, func(w writer) error {
		changed, err := w.queries.SetRequiresReview(ctx, db.SetRequiresReviewParams{ID: w.tenant.ID, RequiresReview: required})
		if err != nil {
			return fmt.Errorf("set whether the tenant requires review: %w", err)
		}
		if changed == 0 {
			return nil
		}
		detail := "Not required"
		if required {
			detail = "Required"
		}
		return w.audit(ctx, "tenant.review", w.tenant.Path(), "%s", detail)
	})
}

// reviewOfSave decides whether saving a spec with the given hash makes a version, and whether that has to wait.
// Agents, Models and the like are reviewed too, since they decide what an approved workflow does.
func (w writer) reviewOfSave(ctx context.Context, e Entry, hash string) (review Review, makesVersion bool, err error) {
	required, err := w.requiresReview(ctx)
	if err != nil {
		return NotReviewed, false, err
	}
	// The latest spec is saved again only if it was rejected, or if it waits for a review that is no longer required.
	if hash == e.Latest.Hash && (e.Review.AllowsRunning() || e.Review == Pending && required) {
		return NotReviewed, false, nil
	}
	if !required || !e.kind().NeedsReview() {
		return NotReviewed, true, nil
	}
	if hash != e.Hash || e.NoLiveVersion {
		return Pending, true, nil
	}
	// The save goes back to the live spec. That changes nothing, unless it makes a Model the default again.
	running, err := w.version(ctx, e.VersionID)
	if err != nil {
		return NotReviewed, false, err
	}
	replaced, err := w.defaultReplacedBy(ctx, e, running)
	if err != nil {
		return NotReviewed, false, err
	}
	if replaced != "" {
		return Pending, true, nil
	}
	return NotReviewed, true, nil
}

// DecideReview approves or rejects a pending version. The admin gives the number of the one that they have looked at, so
// that a later save is never approved unseen.
func (c *Catalog) DecideReview(
	ctx context.Context, caller access.Caller, kind, ref string, number int, approved bool, note string,
) (Entry, error) {
	note = value.Printable(strings.TrimSpace(note))
	var decided Entry
	err := c.withTenantLock(ctx, caller, func(w writer) error {
		e, err := w.get(ctx, kind, ref)
		if err != nil {
			return err
		}
		if len(note) > MaxReviewNote {
			return problem.New(problem.Invalid, "The note is longer than the limit of %d KiB. Shorten it.", MaxReviewNote>>10)
		}
		if number != e.Latest.Version || e.Review != Pending {
			return problem.New(problem.Conflict,
				"Version %d of %q doesn't wait for review: it was decided, or a later save replaced it. "+
					"Look at its latest version, which is %d.", number, e.Name, e.Latest.Version)
		}
		decided, err = w.decideReview(ctx, e, approved, note)
		return err
	})
	return decided, err
}

func (w writer) decideReview(ctx context.Context, e Entry, approved bool, note string) (Entry, error) {
	e.Review = Rejected
	action := "review.reject"
	if approved {
		e.Review = Approved
		action = "review.approve"
	}
	err := w.queries.SettleReview(ctx, db.SettleReviewParams{
		TenantID:   w.tenant.ID,
		ID:         e.Latest.VersionID,
		Review:     string(e.Review),
		ReviewedBy: w.caller.Name,
		ReviewNote: note,
	})
	if err != nil {
		return Entry{}, fmt.Errorf("store the review of %s: %w", e.Name, err)
	}
	if err := w.audit(ctx, action, e.Name, "Version %d of the %s", e.Latest.Version, e.kind().Noun); err != nil {
		return Entry{}, err
	}
	if err := live.Send(ctx, w.queries, live.RunsChanged(w.tenant.ID)); err != nil {
		return Entry{}, err
	}
	if !approved {
		return e, nil
	}
	return w.publish(ctx, e)
}
