package format

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"millrace/app/core/problem"
	"millrace/app/core/resource"
)

// exportComment begins an exported tasks file, which has no field for the workflow's id.
const exportComment = "# Uploading this file changes the Millrace workflow with the id "

var (
	exportedFrom = regexp.MustCompile(`(?m)^` + exportComment + `([\w-]+)`)
	// downloadNumber matches what a browser adds to the name of a download if that name is taken.
	downloadNumber = regexp.MustCompile(` ?\(\d+\)$`)
)

// Identity is all that a file without an envelope says about which workflow it is.
type Identity struct {
	// ID is a goagents file's, or the one in the comment of an exported tasks file.
	ID    string
	Title string
	// Name is the one that the workflow gets by itself, and DigestName the one that resource.DigestNameFrom gives.
	Name, DigestName string
	// Stem is the file's name without its endings. That of an export is its workflow's name.
	Stem string
}

// Identify reads a file's identity. It reports false unless the file holds one workflow, without an envelope.
func Identify(file File) (Identity, bool) {
	var ignored problem.List
	docs := readDocuments(file, &ignored)
	if len(docs) != 1 {
		return Identity{}, false
	}
	if top := docs[0].object(); top == nil || isEnveloped(top) {
		return Identity{}, false
	}
	r := readResource(file, docs[0], &ignored)
	stem := fileStem(file.Name)
	identity := Identity{
		ID:         r.Alias,
		Title:      r.Title,
		Name:       r.Name,
		DigestName: cmp.Or(resource.DigestNameFrom(r.Title), resource.DigestNameFrom(stem)),
		Stem:       strings.TrimSuffix(downloadNumber.ReplaceAllString(stem, ""), goagentsSuffix),
	}
	if r.format == Tasks {
		text, _ := Text(file.Data) // It can't fail, since readDocuments has decoded the same data.
		if match := exportedFrom.FindStringSubmatch(text); match != nil {
			identity.ID = match[1]
		}
	}
	return identity, true
}

// goagentsSuffix stands before the extension in the name of an exported goagents file.
const goagentsSuffix = "." + string(Goagents)

// fileStem returns a file's name without its folder, its extension and goagentsSuffix.
func fileStem(fileName string) string {
	base := path.Base(strings.ReplaceAll(fileName, `\`, "/"))
	base = strings.TrimSuffix(base, path.Ext(base))
	return strings.TrimSuffix(base, goagentsSuffix)
}
