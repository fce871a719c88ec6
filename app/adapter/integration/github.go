package integration

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"
	"time"

	"millrace/app/adapter/outbound"
	"millrace/app/core/value"
)

var github = provider{
	headers: map[string]string{"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"},
	root: func(c *Call) string {
		return "repos/" + url.PathEscape(c.text("owner")) + "/" + url.PathEscape(c.text("repo"))
	},
	actions: map[string]action{
		"get-file": hubFile, "get-file-info": hubFileInfo, "get-branch": hubBranch, "create-branch": hubCreateBranch, "commit-file": hubCommitFile,
		"create-pull-request": hubCreatePull, "list-pull-requests": hubListPulls, "comment-on-pull-request": hubComment, "merge-pull-request": hubMerge,
		"create-tag": hubCreateTag, "create-release": hubCreateRelease, "latest-release": hubLatestRelease,
	},
}

func hubContents(c *Call) string { return "/contents/" + path(c.text("filePath")) }

func hubFile(c *Call) (*value.Object, error) {
	file, err := c.get(hubContents(c) + query("ref", c.ref()))
	if err == nil && file.Text("encoding") == "none" { // A file over 1 MB comes without its content.
		file, err = c.get("/git/blobs/" + url.PathEscape(file.Text("sha")))
	}
	if err != nil {
		return nil, err
	} else if !file.Has("content") {
		return nil, notText(c.text("filePath"))
	}
	return c.fileContent(file, file.Text("sha"))
}

func hubFileInfo(c *Call) (*value.Object, error) {
	file, err := c.get(hubContents(c) + query("ref", c.ref()))
	return value.NewObject("sha", file.Text("sha"), "size", file.Get("size"), "type", file.Text("type"), "url", file.Text("html_url")), err
}

func hubBranch(c *Call) (*value.Object, error) {
	branch, err := c.get("/branches/" + path(c.text("branch")))
	return value.NewObject("sha", branch.Object("commit").Text("sha")), err
}

func hubCreateBranch(c *Call) (*value.Object, error) {
	return c.createRef("branch", func() (string, error) {
		ref, err := c.post("/git/refs", value.NewObject("ref", "refs/heads/"+c.text("branch"), "sha", c.text("sha")))
		return ref.Object("object").Text("sha"), err
	}, func() (string, error) {
		ref, err := c.get("/git/ref/heads/" + path(c.text("branch")))
		return ref.Object("object").Text("sha"), err
	})
}

func hubCreateTag(c *Call) (*value.Object, error) {
	return c.createRef("tag", func() (_ string, err error) {
		target := c.With
		if c.text("message") != "" {
			target, err = c.post("/git/tags", value.NewObject("tag", c.text("tag"), "message", c.text("message"), "object", c.text("sha"), "type", "commit"))
		}
		if err == nil {
			_, err = c.post("/git/refs", value.NewObject("ref", "refs/tags/"+c.text("tag"), "sha", target.Text("sha")))
		}
		return c.text("sha"), err
	}, func() (string, error) {
		ref, err := c.get("/git/ref/tags/" + path(c.text("tag")))
		if ref.Object("object").Text("type") == "tag" {
			ref, err = c.get("/git/tags/" + url.PathEscape(ref.Object("object").Text("sha")))
		}
		return ref.Object("object").Text("sha"), err
	})
}

func hubCommitFile(c *Call) (*value.Object, error) {
	file, err := c.find(hubContents(c) + query("ref", c.text("branch")))
	if err != nil {
		return nil, err
	}
	if file.Text("sha") == c.blobID() {
		head, err := hubBranch(c)
		head.Set("changed", false)
		return head, err
	}
	body := given("message", c.text("message"), "branch", c.text("branch"), "sha", file.Text("sha"))
	body.Set("content", c.encodedContent())
	made, err := c.send(http.MethodPut, hubContents(c), body)
	if answered(err, http.StatusConflict) && strings.Contains(err.Error(), "expected") { // Another commit came between.
		err = outbound.Busy{Cause: err}
	}
	return value.NewObject("sha", made.Object("commit").Text("sha"), "changed", true), err
}

// hubPulls names the head's owner, without which GitHub ignores the filter.
func hubPulls(c *Call, state string) string {
	head := c.text("head")
	if head != "" && !strings.Contains(head, ":") {
		head = c.text("owner") + ":" + head
	}
	return "/pulls" + query("state", state, "head", head, "base", c.text("base"))
}

func hubCreatePull(c *Call) (*value.Object, error) {
	pull, created, err := c.openRequest(func(state string) (*value.Object, error) {
		return c.search(hubPulls(c, state), func(other *value.Object) bool {
			return other.Text("state") != "closed" || c.isRecent(other)
		})
	}, func() (*value.Object, error) {
		return c.post("/pulls", given("head", c.text("head"), "base", c.text("base"), "title", c.text("title"), "body", c.text("description"), "draft", c.With.Bool("draft")))
	})
	return value.NewObject("number", pull.Get("number"), "url", pull.Text("html_url"), "created", created), err
}

func hubListPulls(c *Call) (*value.Object, error) {
	return c.listed(hubPulls(c, c.text("state")), func(pull *value.Object) *value.Object {
		return value.NewObject("number", pull.Get("number"), "title", pull.Text("title"), "url", pull.Text("html_url"),
			"head", pull.Object("head").Text("ref"), "base", pull.Object("base").Text("ref"), "draft", pull.Bool("draft"), "author", pull.Object("user").Text("login"))
	})
}

func hubComment(c *Call) (*value.Object, error) {
	return c.commentOnce("/issues/"+c.text("number")+"/comments", query("since", c.Since.Add(-skew).UTC().Format(time.RFC3339)))
}

func hubMerge(c *Call) (*value.Object, error) {
	merged, err := c.send(http.MethodPut, "/pulls/"+c.text("number")+"/merge", given("merge_method", c.text("method"), "sha", c.text("sha")))
	if answered(err, http.StatusMethodNotAllowed) {
		merged, err = c.unless(err, func() (*value.Object, error) {
			pull, err := c.get("/pulls/" + c.text("number"))
			if !pull.Bool("merged") {
				return nil, err
			}
			return pull, err
		})
	}
	return value.NewObject("sha", cmp.Or(merged.Text("merge_commit_sha"), merged.Text("sha"))), err
}

func hubRelease(release *value.Object, err error) (*value.Object, error) {
	return value.NewObject("tag", release.Text("tag_name"), "title", release.Text("name"), "url", release.Text("html_url")), err
}

func hubCreateRelease(c *Call) (*value.Object, error) {
	return hubRelease(c.once(func() (*value.Object, error) {
		if !c.With.Bool("draft") {
			return c.find("/releases/tags/" + path(c.text("tag")))
		}
		// A draft has no tag to be found by, and doesn't keep a second from being made.
		return c.search("/releases?page=1", func(other *value.Object) bool { return other.Text("tag_name") == c.text("tag") })
	}, func() (*value.Object, error) {
		return c.post("/releases", given("tag_name", c.text("tag"), "name", cmp.Or(c.text("title"), c.text("tag")), "body", c.text("description"),
			"target_commitish", c.text("ref"), "draft", c.With.Bool("draft"), "prerelease", c.With.Bool("prerelease")))
	}))
}

func hubLatestRelease(c *Call) (*value.Object, error) { return hubRelease(c.get("/releases/latest")) }
