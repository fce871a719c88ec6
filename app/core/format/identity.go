package format

import (
	"cmp"
	"path"
	"regexp"
	"strings"

	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
)

// A tasks file has no field for an id, so an export says in a comment where it came from.
const exportComment = "# Uploading this file changes the Millrace workflow with the id "

var (
	exportedFrom = regexp.MustCompile(`(?m)^` + exportComment + `([\w-]+)`)
	// A browser numbers a download whose name is taken.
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
	if top, _ := docs[0].value.(*value.Object); top == nil || isEnveloped(top) {
		return Identity{}, false
	}
	p, stem := open(file, docs[0], &ignored), stemOf(file.Name)
	identity := Identity{
		ID: p.Alias, Title: p.Title, Name: p.Name,
		DigestName: cmp.Or(resource.DigestNameFrom(p.Title), resource.DigestNameFrom(stem)),
		Stem:       strings.TrimSuffix(downloadNumber.ReplaceAllString(stem, ""), "."+string(Goagents)),
	}
	text, _ := Text(file.Data) // It has just been read.
	if match := exportedFrom.FindStringSubmatch(text); match != nil && p.format == Tasks {
		identity.ID = match[1]
	}
	return identity, true
}

func stemOf(fileName string) string {
	base := path.Base(strings.ReplaceAll(fileName, `\`, "/"))
	return strings.TrimSuffix(strings.TrimSuffix(base, path.Ext(base)), "."+string(Goagents))
}
