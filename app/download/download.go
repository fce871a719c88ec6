// Package download sends a stored file, for the API and the pages alike.
package download

import (
	"io"
	"mime"
	"net/http"
	"regexp"
	"time"

	"millrace/app/core/file"
)

// activeType matches the types that a browser might run or apply, if a page of ours were made to load the file.
var activeType = regexp.MustCompile(`html|script|css|^(text|application)/xml$|\+xml$|xsl|wasm|^multipart/`)

// Serve sends a file, or the range of it that was asked for. No browser shows it as a page or runs it, whatever it holds.
func Serve(w http.ResponseWriter, r *http.Request, f file.File, content io.ReadSeeker) {
	contentType := f.Type
	if activeType.MatchString(f.MediaType()) {
		contentType = file.UnknownType
	}
	header := w.Header()
	header.Set("Content-Type", contentType)
	header.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": f.Name}))
	header.Set("Content-Security-Policy", "default-src 'none'; sandbox")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("ETag", `"`+f.SHA256+`"`)
	http.ServeContent(w, r, "", time.Time{}, content)
}
