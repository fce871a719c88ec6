package workspace

import (
	"fmt"
	"strings"
	"testing"
)

func TestPlanFetch(t *testing.T) {
	const remoteRefs = "ref: refs/heads/main\tHEAD\n1\tHEAD\n" +
		"1\trefs/heads/main\n2\trefs/tags/main\n3\trefs/tags/v1\n4\trefs/pull/7/head"
	fullID := strings.Repeat("a", 40)
	tests := map[string]fetchPlan{
		"HEAD":             {refspec: "refs/heads/main", branch: "main"},
		"main":             {refspec: "refs/heads/main", branch: "main"},
		"v1":               {refspec: "refs/tags/v1:refs/tags/v1"},
		"refs/pull/7/head": {refspec: "refs/pull/7/head"},
		fullID:             {refspec: fullID},
		"abcdef0":          {refspec: "refs/heads/*:refs/remotes/origin/*", shortID: "abcdef0"},
	}
	for ref, want := range tests {
		if got, err := planFetch("app", ref, remoteRefs); got != want || err != nil {
			t.Errorf("%s: got %+v, %v", ref, got, err)
		}
	}
	for ref, want := range map[string]string{"HEAD": "is empty or has no default branch", "other": "has no branch, tag or commit"} {
		if _, err := planFetch("app", ref, ""); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s in an empty repository: %v", ref, err)
		}
	}
}
