package web

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"

	"millrace/app/core/problem"
)

const (
	// formKeyField is the hidden field that holds a form's key. It is the first field of the form.
	formKeyField = "_once"
	// maxAnonymousForm bounds a form from someone who is not signed in.
	maxAnonymousForm = 16 << 10
	// maxForm bounds any form, including its files.
	maxForm = 16 << 20
)

var errIncompleteForm = problem.New(problem.Invalid, "The form did not arrive whole, so nothing was done. Send it again.")

// sentForm holds what tells a repeated submission from a new one.
type sentForm struct {
	// key is the value of formKeyField, or "" if the request has none.
	key string
	// content is the address and the body. It is the same for a repeat.
	content string
	// tooLarge is set if only the beginning of the body was read. The handler refuses such a form.
	tooLarge bool
}

// readForm reads a request's body, and puts it back for the handler to read again.
func (s *Services) readForm(r *http.Request, route route) (sentForm, error) {
	if read := uploadOf(r.Context()); read.Fields != nil {
		content := r.URL.RequestURI() + "\n" + read.WithoutIDs(read.Fields.Encode())
		return sentForm{key: read.Fields.Get(formKeyField), content: content}, nil
	}
	var body bytes.Buffer
	limit := maxAnonymousForm
	if _, err := body.ReadFrom(io.LimitReader(r.Body, maxAnonymousForm+1)); err != nil {
		return sentForm{}, errIncompleteForm
	}
	if body.Len() > limit && route.permission != anyone && s.hasSession(r) {
		limit = maxForm
		if _, err := body.ReadFrom(io.LimitReader(r.Body, maxForm-maxAnonymousForm)); err != nil {
			return sentForm{}, errIncompleteForm
		}
	}
	form, rest := parseSentForm(r.Header.Get("Content-Type"), body.Bytes())
	form.content = r.URL.RequestURI() + "\n" + form.content
	form.tooLarge = body.Len() > limit
	if form.tooLarge {
		rest = body.Bytes()
	}
	r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(rest), r.Body))
	return form, nil
}

// parseSentForm finds the key in a body, and also returns the body that the handler should see. In an upload that is
// the body without the key's part, which the handler would take for a file.
func parseSentForm(contentType string, body []byte) (form sentForm, rest []byte) {
	_, parameters, _ := mime.ParseMediaType(contentType) // A malformed type has no boundary, so it is not an upload.
	boundary := parameters["boundary"]
	if boundary == "" {
		fields, _ := url.ParseQuery(string(body)) // The handler refuses a malformed form.
		return sentForm{key: fields.Get(formKeyField), content: string(body)}, body
	}
	part, err := multipart.NewReader(bytes.NewReader(body), boundary).NextRawPart()
	if err != nil || part.FormName() != formKeyField {
		return sentForm{}, body
	}
	key, err := io.ReadAll(part)
	if err != nil {
		return sentForm{}, body
	}
	endOfKey := bytes.Index(body, fmt.Appendf(nil, "\r\n--%s", boundary))
	if endOfKey < 0 {
		return sentForm{}, body
	}
	// A browser picks a new boundary each time that it sends a form, so the boundary is no part of the content.
	content := bytes.ReplaceAll(body, []byte(boundary), nil)
	return sentForm{key: string(key), content: string(content)}, body[endOfKey+len("\r\n"):]
}

// hasSession reports whether somebody has signed in with the request's cookie. It doesn't check their access.
func (s *Services) hasSession(r *http.Request) bool {
	ctx, err := s.loadSession(r)
	return err == nil && s.Sessions.Exists(ctx, personKey)
}

// loadSession returns a context with the request's session, only to be read. Without a cookie, that session is empty.
func (s *Services) loadSession(r *http.Request) (context.Context, error) {
	token := ""
	if cookie, err := r.Cookie(s.Sessions.Cookie.Name); err == nil {
		token = cookie.Value
	}
	ctx, err := s.Sessions.Load(r.Context(), token)
	if err != nil {
		return nil, fmt.Errorf("load the session: %w", err)
	}
	return ctx, nil
}
