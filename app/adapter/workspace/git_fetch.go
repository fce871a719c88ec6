package workspace

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"millrace/app/adapter/outbound"
)

// fetchPlan says how to fetch a ref.
type fetchPlan struct {
	refspec string
	// branch is set if the ref is a branch.
	branch string
	// shortID is set if the ref is an abbreviated commit. A server can't be asked for one,
	// so it is looked up in the whole history of all branches.
	shortID string
}

// fetch fetches r.Ref from the origin, and sets r.Commit and r.Head. If the ref is a branch, it returns that.
// If r.Ref is empty, it fetches the default branch and sets r.Ref to its name.
func (r *repository) fetch(ctx context.Context, depth int) (branch string, err error) {
	ref := cmp.Or(r.Ref, "HEAD")
	if err := r.checkRefName(ctx, "ref", ref); err != nil {
		return "", err
	}
	remoteRefs, err := r.git(ctx, "ls-remote", "--symref", "origin", "refs/heads/"+ref, "refs/tags/"+ref, ref)
	if err != nil {
		return "", err
	}
	plan, err := planFetch(r.Repo, ref, remoteRefs)
	if err != nil {
		return "", err
	}

	// "not our ref" is a server's answer for a commit that it doesn't have. The next step reports that in better words.
	if _, err := r.git(ctx, plan.args(depth)...); err != nil && !strings.Contains(err.Error(), "not our ref") {
		return "", err
	}
	commit, err := r.git(ctx, "rev-parse", "--verify", cmp.Or(plan.shortID, "FETCH_HEAD")+"^{commit}")
	if err != nil {
		return "", unknownRefError(r.Repo, ref)
	}

	r.Commit = commit
	r.Head = commit
	if ref == "HEAD" && plan.branch != "" {
		r.Ref = plan.branch
	}
	return plan.branch, nil
}

var commitID = regexp.MustCompile(`^[0-9a-fA-F]{7,40}$`)

// planFetch takes a ref as a branch, or else as a tag, a full ref or a commit. remoteRefs is the output of ls-remote.
func planFetch(repo, ref, remoteRefs string) (fetchPlan, error) {
	remoteHas := func(name string) bool { return strings.Contains(remoteRefs+"\n", "\t"+name+"\n") }
	if ref == "HEAD" {
		if !remoteHas("HEAD") {
			return fetchPlan{}, outbound.Refusal(fmt.Sprintf(
				"the repository %s is empty or has no default branch; push a first commit to it, or give ref", repo))
		}
		if _, target, ok := strings.Cut(remoteRefs, "ref: refs/heads/"); ok {
			branch, _, _ := strings.Cut(target, "\t")
			return fetchPlan{refspec: "refs/heads/" + branch, branch: branch}, nil
		}
	}

	const fullIDLength = 40
	switch {
	case remoteHas("refs/heads/" + ref):
		return fetchPlan{refspec: "refs/heads/" + ref, branch: ref}, nil
	case remoteHas("refs/tags/" + ref):
		return fetchPlan{refspec: "refs/tags/" + ref + ":refs/tags/" + ref}, nil
	case remoteHas(ref):
		return fetchPlan{refspec: ref}, nil
	case !commitID.MatchString(ref):
		return fetchPlan{}, unknownRefError(repo, ref)
	case len(ref) == fullIDLength:
		return fetchPlan{refspec: ref}, nil
	default:
		return fetchPlan{refspec: "refs/heads/*:refs/remotes/origin/*", shortID: ref}, nil
	}
}

// args returns the arguments for Git. A depth of 0 means the whole history, with its tags.
func (p fetchPlan) args(depth int) []string {
	switch {
	case depth <= 0:
		return []string{"fetch", "--quiet", "--tags", "origin", p.refspec}
	case p.shortID != "":
		return []string{"fetch", "--quiet", "--no-tags", "origin", p.refspec}
	default:
		return []string{"fetch", "--quiet", "--no-tags", fmt.Sprintf("--depth=%d", depth), "origin", p.refspec}
	}
}

func unknownRefError(repo, ref string) error {
	return outbound.Refusal(fmt.Sprintf("the repository %s has no branch, tag or commit %q; check ref", repo, ref))
}
