package integration

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"millrace/app/adapter/outbound"
	"millrace/app/core/template"
	"millrace/app/core/value"
)

var gitlab = provider{
	root: func(c *Call) string {
		root := "projects/" + url.PathEscape(strings.TrimSuffix(c.text("project"), ".git"))
		if strings.HasSuffix(strings.TrimSuffix(c.Credential.BaseURL.Path, "/"), "/api/v4") {
			return root
		}
		return "api/v4/" + root
	},
	guards: map[string]template.Guard{"create-merge-request description": noQuickAction, "comment-on-merge-request message": noQuickAction},
	actions: map[string]action{
		"get-file": labFile, "create-branch": labCreateBranch, "commit-file": labCommitFile,
		"create-merge-request": labCreateRequest, "list-merge-requests": labListRequests, "comment-on-merge-request": labComment, "merge-merge-request": labMerge,
		"create-tag": labCreateTag, "create-release": labCreateRelease, "latest-release": labLatestRelease,
	},
}

// GitLab takes a line such as /merge in a comment or a description for an order.
var quickAction = regexp.MustCompile(`(?im)^(\r*)(/[a-z_\r]+(?:[ \t]|$))`)

func noQuickAction(v any, before string) string {
	line := before[strings.LastIndexByte(before, '\n')+1:]
	if strings.TrimSpace(line) == "" {
		return quickAction.ReplaceAllString(value.Text(v), `$1\$2`)
	}
	return quickAction.ReplaceAllString("."+value.Text(v), `$1\$2`)[1:]
}

func labFiles(c *Call) string {
	return "/repository/files/" + url.PathEscape(strings.TrimPrefix(c.text("filePath"), "/"))
}

func labFile(c *Call) (*value.Object, error) {
	file, err := c.get(labFiles(c) + query("ref", cmp.Or(c.ref(), "HEAD")))
	if err != nil {
		return nil, err
	}
	return c.fileContent(file, file.Text("blob_id"))
}

func labCommitFile(c *Call) (*value.Object, error) {
	at := labFiles(c) + query("ref", c.text("branch"))
	file, err := c.find(at)
	changed := file.Text("blob_id") != c.blobID()
	if err == nil && changed {
		method := http.MethodPut
		if file == nil {
			method = http.MethodPost
		}
		_, err = c.send(method, labFiles(c),
			value.NewObject("branch", c.text("branch"), "commit_message", c.text("message"), "encoding", "base64", "content", c.encodedContent()))
	}
	if response, body := c.Response, c.Body; err == nil && changed { // The answer doesn't name the commit.
		file, err = c.find(at)
		c.Response, c.Body = response, body
	}
	return value.NewObject("sha", file.Text("commit_id"), "changed", changed), err
}

func labCreateRef(c *Call, kind, collection string, body *value.Object) (*value.Object, error) {
	commitOf := func(ref *value.Object, err error) (string, error) { return ref.Object("commit").Text("id"), err }
	return c.createRef(kind, func() (string, error) { return commitOf(c.post(collection, body)) },
		func() (string, error) { return commitOf(c.get(collection + "/" + url.PathEscape(c.text(kind)))) })
}

func labCreateBranch(c *Call) (*value.Object, error) {
	return labCreateRef(c, "branch", "/repository/branches", given("branch", c.text("branch"), "ref", c.text("sha")))
}

func labCreateTag(c *Call) (*value.Object, error) {
	return labCreateRef(c, "tag", "/repository/tags", given("tag_name", c.text("tag"), "ref", c.text("sha"), "message", c.text("message")))
}

func labRequests(c *Call, state string) string {
	return "/merge_requests" + query("state", strings.Replace(state, "open", "opened", 1), "source_branch", c.text("head"), "target_branch", c.text("base"))
}

func labCreateRequest(c *Call) (*value.Object, error) {
	request, created, err := c.openRequest(func(state string) (*value.Object, error) {
		return c.search(labRequests(c, state), func(other *value.Object) bool {
			fromFork := other.Get("source_project_id") != other.Get("target_project_id")
			return !fromFork && (other.Text("state") != "closed" && other.Text("state") != "merged" || c.isRecent(other))
		})
	}, func() (*value.Object, error) {
		title := c.text("title")
		if c.With.Bool("draft") {
			title = "Draft: " + title // There is no field for it.
		}
		return c.post("/merge_requests", given("source_branch", c.text("head"), "target_branch", c.text("base"), "title", title, "description", c.text("description")))
	})
	return value.NewObject("number", request.Get("iid"), "url", request.Text("web_url"), "created", created), err
}

func labListRequests(c *Call) (*value.Object, error) {
	return c.listed(labRequests(c, c.text("state")), func(request *value.Object) *value.Object {
		return value.NewObject("number", request.Get("iid"), "title", request.Text("title"), "url", request.Text("web_url"),
			"head", request.Text("source_branch"), "base", request.Text("target_branch"), "draft", request.Bool("draft"), "author", request.Object("author").Text("username"))
	})
}

func labComment(c *Call) (*value.Object, error) {
	return c.commentOnce("/merge_requests/"+c.text("number")+"/notes", query("sort", "desc"))
}

func labMerge(c *Call) (*value.Object, error) {
	at, body := "/merge_requests/"+c.text("number"), given("sha", c.text("sha"))
	if c.text("method") == "squash" {
		body.Set("squash", true)
	}
	merged, refusal := c.send(http.MethodPut, at+"/merge", body)
	err, obstacle := refusal, ""
	if answered(refusal, http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusUnprocessableEntity) {
		merged, err = c.unless(refusal, func() (*value.Object, error) {
			request, err := c.get(at)
			obstacle = request.Text("detailed_merge_status")
			if slices.Contains([]string{"unchecked", "checking", "preparing", "approvals_syncing"}, obstacle) && request.Text("state") == "opened" {
				return nil, outbound.Busy{Cause: refusal, For: 5 * time.Second} // It has yet to find out whether it can.
			}
			if request.Text("state") != "merged" {
				return nil, err
			}
			return request, err
		})
	}
	if err != nil && obstacle != "" { // The refusal itself gives no cause.
		err = fmt.Errorf("%w. Its merge status is %s", err, obstacle)
	}
	return value.NewObject("sha", cmp.Or(merged.Text("merge_commit_sha"), merged.Text("squash_commit_sha"), merged.Text("sha"))), err
}

func labRelease(release *value.Object, err error) (*value.Object, error) {
	return value.NewObject("tag", release.Text("tag_name"), "title", release.Text("name"), "url", release.Object("_links").Text("self")), err
}

func labCreateRelease(c *Call) (*value.Object, error) {
	return labRelease(c.once(func() (*value.Object, error) { return c.find("/releases/" + url.PathEscape(c.text("tag"))) }, func() (*value.Object, error) {
		return c.post("/releases", given("tag_name", c.text("tag"), "name", c.text("title"), "description", c.text("description"), "ref", c.text("ref")))
	}))
}

func labLatestRelease(c *Call) (*value.Object, error) {
	release, err := c.search("/releases"+query("order_by", "released_at"), func(other *value.Object) bool { return !other.Bool("upcoming_release") })
	if err == nil && release == nil {
		err = outbound.Refusal("the project has no release yet")
	}
	return labRelease(release, err)
}
