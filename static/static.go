// Package static embeds the styles, scripts, font and icons. Their addresses
// hold a hash of their content, so browsers may keep them for ever.
package static

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"sync"
)

//go:embed css js vendor logo.svg
var files embed.FS

var prefix = sync.OnceValue(func() string {
	hash := sha256.New()
	_ = fs.WalkDir(files, ".", func(path string, _ fs.DirEntry, _ error) error { // Embedded files can always be read.
		data, _ := files.ReadFile(path)
		hash.Write(data)
		return nil
	})
	return fmt.Sprintf("/static/%x/", hash.Sum(nil)[:6])
})

// URL is the address of a file.
func URL(name string) string { return prefix() + name }

// Icon returns the markup of a Lucide icon. A name that isn't vendored is a bug, so it panics.
func Icon(name string) string {
	data, err := files.ReadFile("vendor/lucide/" + name + ".svg")
	if err != nil {
		panic(err)
	}
	_, svg, _ := strings.Cut(string(data), "-->") // Each file opens with a comment.
	return svg
}

// Serve answers the addresses that URL gives.
func Serve(w http.ResponseWriter, r *http.Request) {
	name, current := strings.CutPrefix(r.URL.Path, prefix())
	if info, err := fs.Stat(files, name); !current || err != nil || info.IsDir() {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	http.ServeFileFS(w, r, files, name)
}
