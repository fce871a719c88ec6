package integration

// This file holds what the actions of GitHub and GitLab have in common.

import (
	"cmp"
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"

	"millrace/app/adapter/outbound"
	"millrace/app/core/value"
)

// refInput returns the ref to read from, which an action takes as either ref or branch.
func (c *Call) refInput() string { return cmp.Or(c.input("ref"), c.input("branch")) }

// fileOutput returns the output of get-file, for a file whose content is in base64.
func (c *Call) fileOutput(file *value.Object, sha string) (*value.Object, error) {
	content, err := base64.StdEncoding.DecodeString(file.Text("content"))
	if err != nil || !utf8.Valid(content) {
		return nil, notTextError(c.input("filePath"))
	}
	return value.NewObject("content", string(content), "sha", sha), nil
}

func notTextError(path string) error {
	return outbound.Refusal(fmt.Sprintf("%q is not a text file in UTF-8; clone the repository to work with it", path))
}

func encodeContent(content string) string {
	return base64.StdEncoding.EncodeToString([]byte(content))
}

// blobID returns Git's id for a file's content. It shows whether a file has that content already.
func blobID(content string) string {
	return fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content)))
}

// commitFunc creates or reads a branch or a tag, and returns the commit that it points at.
type commitFunc func() (sha string, err error)

// createRef creates a branch or a tag. If that exists and points at the wanted commit, it succeeds too.
// kind is "branch" or "tag", and names both the input and the output.
func (c *Call) createRef(kind string, create, read commitFunc) (*value.Object, error) {
	sha, err := create()
	if err == nil {
		return value.NewObject("sha", cmp.Or(sha, c.input("sha")), kind, c.input(kind)), nil
	}
	if !hasStatus(err, http.StatusBadRequest, http.StatusConflict, http.StatusUnprocessableEntity) {
		return nil, err
	}
	return c.findAfterRefusal(err, func() (*value.Object, error) {
		sha, err := read()
		if err != nil {
			return nil, err
		}
		if !c.isWantedCommit(sha) {
			return nil, nil
		}
		return value.NewObject("sha", sha, kind, c.input(kind)), nil
	})
}

// isWantedCommit reports whether an existing ref's commit is the one that the input sha asks for.
func (c *Call) isWantedCommit(sha string) bool {
	if sha == "" {
		return false
	}
	wanted := c.input("sha")
	if strings.HasPrefix(sha, wanted) {
		return true
	}
	// GitLab also takes a branch's name in place of a commit. That can't be compared, so a retry assumes the ref is its own.
	isBranchName := strings.Trim(wanted, "0123456789abcdef") != ""
	return isBranchName && c.isRetry()
}

// openPullRequest opens a pull or merge request, or returns the one that is already open between the two branches.
// find looks for it among those in a state. created is set if this attempt or an earlier one has opened it.
func (c *Call) openPullRequest(
	path string, body *value.Object, find func(state string) (*value.Object, error),
) (request *value.Object, created bool, err error) {
	findExisting := func() (*value.Object, error) {
		if c.isRetry() {
			return find("all") // One that an earlier attempt opened may be closed by now.
		}
		return find("open")
	}
	request, err = c.createOnce(path, body, findExisting)
	if hasStatus(err, http.StatusConflict, http.StatusUnprocessableEntity) {
		request, err = c.findAfterRefusal(err, findExisting)
		return request, false, err
	}
	if err != nil {
		return nil, false, err
	}
	posted := c.Response.Request.Method == http.MethodPost
	return request, posted || c.mayBeOurs(request), nil
}

// postComment posts the input message, unless an earlier attempt has. listQuery is used to look for that comment.
func (c *Call) postComment(path, listQuery string) (*value.Object, error) {
	message := c.input("message")
	isSame := func(other *value.Object) bool {
		return c.mayBeOurs(other) && strings.TrimSpace(other.Text("body")) == strings.TrimSpace(message)
	}
	comment, err := c.createOnce(path, value.NewObject("body", message), func() (*value.Object, error) {
		return c.findInList(path+listQuery, isSame)
	})
	if err != nil {
		return nil, err
	}
	return value.NewObject("id", comment.Get("id")), nil
}
