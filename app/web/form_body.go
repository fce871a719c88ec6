package web

import (
	"bytes"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"

	"millrace/app/core/problem"
)

const (
	// keyField is the hidden field that holds a form's key. It comes first in the form.
	keyField = "_once"
	// maxStrangerForm bounds a form from someone who is not signed in, and maxForm any form, with its files.
	maxStrangerForm = 16 << 10
	maxForm         = 16 << 20
)

// sentForm is what tells one submission from another.
type sentForm struct {
	key string
	// content is the address and the body. It is the same for a repeat.
	content string
	// tooLarge is set if only the beginning was read. The handler refuses such a form.
	tooLarge bool
}

// readForm reads a request's body, and leaves it for the handler to read again.
func (s *Services) readForm(r *http.Request, route route) (sentForm, error) {
	var body bytes.Buffer
	limit := maxStrangerForm
	_, err := body.ReadFrom(io.LimitReader(r.Body, maxStrangerForm+1))
	if err == nil && body.Len() > limit && route.permission != anyone && s.hasSession(r) {
		limit = maxForm
		_, err = body.ReadFrom(io.LimitReader(r.Body, maxForm-maxStrangerForm))
	}
	if err != nil {
		return sentForm{}, problem.New(problem.Invalid, "The form did not arrive whole, so nothing was done. Send it again.")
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

// parseSentForm also returns the body that the handler is to see. In an upload it would take the key for a file.
func parseSentForm(contentType string, body []byte) (form sentForm, rest []byte) {
	_, parameters, _ := mime.ParseMediaType(contentType) // Whatever is not an upload has no boundary.
	boundary := parameters["boundary"]
	if boundary == "" {
		fields, _ := url.ParseQuery(string(body)) // The handler refuses a malformed form.
		return sentForm{key: fields.Get(keyField), content: string(body)}, body
	}
	part, err := multipart.NewReader(bytes.NewReader(body), boundary).NextRawPart()
	if err != nil || part.FormName() != keyField {
		return sentForm{}, body
	}
	key, err := io.ReadAll(part)
	next := bytes.Index(body, fmt.Appendf(nil, "\r\n--%s", boundary))
	if err != nil || next < 0 {
		return sentForm{}, body
	}
	// A browser draws a new boundary each time that it sends.
	content := bytes.ReplaceAll(body, []byte(boundary), nil)
	return sentForm{key: string(key), content: string(content)}, body[next+len("\r\n"):]
}

// hasSession reports whether somebody has signed in with the request's cookie. It doesn't check their access.
func (s *Services) hasSession(r *http.Request) bool {
	cookie, err := r.Cookie(s.Sessions.Cookie.Name)
	if err != nil {
		return false
	}
	session, err := s.Sessions.Load(r.Context(), cookie.Value)
	return err == nil && s.Sessions.Exists(session, personKey)
}
