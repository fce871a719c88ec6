package integration

import (
	"cmp"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"

	"millrace/app/core/value"
)

// What GitHub's and GitLab's actions have in common.

func (c *Call) ref() string { return cmp.Or(c.text("ref"), c.text("branch")) }

func (c *Call) fileContent(file *value.Object, sha string) (*value.Object, error) {
	content, err := base64.StdEncoding.DecodeString(file.Text("content"))
	if err != nil || !utf8.Valid(content) {
		return nil, notText(c.text("filePath"))
	}
	return value.NewObject("content", string(content), "sha", sha), nil
}

func (c *Call) encodedContent() string {
	return base64.StdEncoding.EncodeToString([]byte(c.text("content")))
}

// blobID is Git's name for the content, by which a file that has it already is known.
func (c *Call) blobID() string {
	content := c.text("content")
	return fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content)))
}

// createRef takes a branch or a tag that is there already for its own work, if that points at the same commit.
func (c *Call) createRef(kind string, create func() (sha string, _ error), look func() (sha string, _ error)) (*value.Object, error) {
	sha, err := create()
	if !answered(err, http.StatusBadRequest, http.StatusConflict, http.StatusUnprocessableEntity) {
		return value.NewObject("sha", cmp.Or(sha, c.text("sha")), kind, c.text(kind)), err
	}
	return c.unless(err, func() (*value.Object, error) {
		sha, err := look()
		// GitLab also takes a branch's name for a commit, and then only the attempt's number can tell.
		if isName := strings.Trim(c.text("sha"), "0123456789abcdef") != ""; sha == "" || !strings.HasPrefix(sha, c.text("sha")) && (!isName || c.Since.IsZero()) {
			return nil, err
		}
		return value.NewObject("sha", sha, kind, c.text(kind)), err
	})
}

// openRequest answers with the pull or merge request between two branches, which may be open already.
func (c *Call) openRequest(search func(state string) (*value.Object, error), create func() (*value.Object, error)) (request *value.Object, created bool, _ error) {
	look := func() (*value.Object, error) {
		if c.Since.IsZero() {
			return search("open")
		}
		return search("all") // One that an earlier attempt opened may be closed by now.
	}
	request, err := c.once(look, create)
	if answered(err, http.StatusConflict, http.StatusUnprocessableEntity) {
		request, err = c.unless(err, look)
		return request, false, err
	}
	return request, c.Since.IsZero() || c.Response != nil && c.Response.Request.Method == http.MethodPost || c.isRecent(request), err
}

func (c *Call) commentOnce(comments, filter string) (*value.Object, error) {
	comment, err := c.once(func() (*value.Object, error) {
		return c.search(comments+filter, func(other *value.Object) bool {
			return c.isRecent(other) && strings.TrimSpace(other.Text("body")) == strings.TrimSpace(c.text("message"))
		})
	}, func() (*value.Object, error) { return c.post(comments, value.NewObject("body", c.text("message"))) })
	return value.NewObject("id", comment.Get("id")), err
}

func (c *Call) listed(below string, brief func(*value.Object) *value.Object) (*value.Object, error) {
	all, err := c.list(below)
	items := make([]any, len(all))
	for i, item := range all {
		items[i] = brief(item)
	}
	return value.NewObject("items", items), err
}
