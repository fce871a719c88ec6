package integration_test

import (
	"net/http"
	"testing"
)

func TestGitLab(t *testing.T) {
	runActionTests(t, "gitlab", map[string]actionTest{
		"a new file": {
			action: "commit-file",
			with:   `{"filePath": "a/f", "branch": "main", "message": "Add", "content": "hello"}`,
			exchanges: []exchange{
				{request: "GET /repository/files/a%2Ff?ref=main", status: 404},
				{
					request: "POST /repository/files/a%2Ff",
					sent:    `{"branch":"main","commit_message":"Add","encoding":"base64","content":"aGVsbG8="}`,
					reply:   `{}`,
				},
				{request: "GET /repository/files/a%2Ff?ref=main", reply: `{"commit_id": "c"}`},
			},
			want: `{"sha":"c","changed":true}`,
		},
		"a retry takes a branch that was made from another's name": {
			action: "create-branch",
			with:   `{"branch": "fix", "sha": "main"}`,
			retry:  true,
			exchanges: []exchange{
				{request: "POST /repository/branches", status: 400},
				{request: "GET /repository/branches/fix", reply: `{"commit": {"id": "abc"}}`},
			},
			want: `{"sha":"abc","branch":"fix"}`,
		},
		"a merge request from a fork is another": {
			action: "create-merge-request",
			with:   `{"head": "fix", "title": "Fix", "draft": true}`,
			exchanges: []exchange{
				{request: "POST /merge_requests", sent: `{"source_branch":"fix","title":"Draft: Fix"}`, status: 409},
				{
					request: "GET /merge_requests?source_branch=fix&state=opened&per_page=100",
					reply:   `[{"iid": 1, "source_project_id": 9}, {"iid": 2}]`,
				},
			},
			want: `{"number":2,"url":"","created":false}`,
		},
		"pages go by their number, and not by the link": {
			action: "latest-release",
			with:   `{}`,
			exchanges: []exchange{
				{
					request: "GET /releases?order_by=released_at&per_page=100",
					header:  http.Header{"X-Next-Page": {"2"}, "Link": {`<http://HOST/wrong>; rel="next"`}},
					reply:   `[{"tag_name": "v2", "upcoming_release": true}]`,
				},
				{request: "GET /releases?order_by=released_at&per_page=100&page=2", reply: `[{"tag_name": "v1"}]`},
			},
			want: `{"tag":"v1","title":"","url":""}`,
		},
		"a merge that is still being checked": {
			action: "merge-merge-request",
			with:   `{"number": 2}`,
			exchanges: []exchange{
				{request: "PUT /merge_requests/2/merge", status: 405},
				{request: "GET /merge_requests/2", reply: `{"state": "opened", "detailed_merge_status": "checking"}`},
			},
			wantErr:   "Its merge status is checking",
			transient: true,
		},
		"a merge with a conflict": {
			action: "merge-merge-request",
			with:   `{"number": 2}`,
			exchanges: []exchange{
				{request: "PUT /merge_requests/2/merge", status: 405},
				{request: "GET /merge_requests/2", reply: `{"state": "opened", "detailed_merge_status": "conflict"}`},
			},
			wantErr: "405 Method Not Allowed. Its merge status is conflict",
		},
	})
}
