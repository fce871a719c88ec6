package document

import (
	"archive/zip"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"strings"

	"golang.org/x/net/html/charset"

	"millrace/app/adapter/memory"
	"millrace/app/core/value"
)

const (
	// maxInflatedBytes bounds the parts that are read of one archive, together. Its pictures are never read.
	maxInflatedBytes = 128 << 20
	// maxListingBytes bounds an archive's list of its parts, and maxTokenBytes one tag or text in a part.
	maxListingBytes = 4 << 20
	maxTokenBytes   = 4 << 20
	// maxOutlineElements bounds a part that is decoded whole, such as the list of sheets.
	maxOutlineElements = 1_000_000
	maxXMLDepth        = 1000
)

// archive is a DOCX or an XLSX: a ZIP file of XML parts that refer to each other.
type archive struct {
	// parts has them by their names in lower case.
	parts    map[string]*zip.File
	mainPart string
	inflated uint64
}

func openArchive(ctx context.Context, content io.ReaderAt, size int64) (*archive, error) {
	limited := &limitedReaderAt{content: content, left: maxListingBytes}
	listing, err := zip.NewReader(limited, size)
	if err != nil {
		return nil, err
	}
	limited.left = math.MaxInt64

	a := &archive{parts: map[string]*zip.File{}}
	for _, part := range listing.File {
		a.parts[strings.ToLower(strings.ReplaceAll(part.Name, `\`, "/"))] = part
	}
	links, err := a.linksOf(ctx, "")
	if err != nil {
		return nil, err
	}
	if found := targetsOf(links, "officeDocument"); len(found) > 0 {
		a.mainPart = found[0]
	}
	return a, nil
}

type limitedReaderAt struct {
	content io.ReaderAt
	left    int64
}

// ReadAt implements io.ReaderAt.
func (l *limitedReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	l.left -= int64(len(p))
	if l.left < 0 {
		return 0, refuse("is an archive of too many parts; split it")
	}
	return l.content.ReadAt(p, offset)
}

// link is one part's reference to another.
type link struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// linksOf returns the links of a part, or of the archive itself for "". Their targets are keys of parts.
func (a *archive) linksOf(ctx context.Context, part string) ([]link, error) {
	folder, name := path.Split(part)
	listName := folder + "_rels/" + name + ".rels"
	if a.parts[listName] == nil {
		return nil, nil
	}
	var list struct {
		Links []link `xml:"Relationship"`
	}
	if err := a.decodeOutline(ctx, listName, &list); err != nil {
		return nil, err
	}
	for i, l := range list.Links {
		target, isAbsolute := strings.CutPrefix(l.Target, "/")
		if !isAbsolute {
			target = path.Join(folder, target)
		}
		list.Links[i].Target = strings.ToLower(target)
	}
	return list.Links, nil
}

// targetsOf returns the parts of one kind, such as "styles", among the links.
func targetsOf(links []link, kind string) []string {
	var targets []string
	for _, l := range links {
		if path.Base(l.Type) == kind {
			targets = append(targets, l.Target)
		}
	}
	return targets
}

// decodeOutline decodes the whole of a small part.
func (a *archive) decodeOutline(ctx context.Context, name string, into any) error {
	tokens, err := a.open(ctx, name)
	if err != nil {
		return err
	}
	tokens.elementsLeft = maxOutlineElements
	return xml.NewTokenDecoder(tokens).Decode(into)
}

// walk calls visit with each token of a part.
func (a *archive) walk(ctx context.Context, name string, visit func(xml.Token) error) error {
	tokens, err := a.open(ctx, name)
	if err != nil {
		return err
	}
	decoder := xml.NewTokenDecoder(tokens)
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := visit(token); err != nil {
			return err
		}
	}
}

// open trusts the size that a part declares, because archive/zip fails once a part gives more than that.
func (a *archive) open(ctx context.Context, name string) (*guardedTokens, error) {
	part := a.parts[name]
	if part == nil {
		return nil, fmt.Errorf("it lacks the part %q", name)
	}
	if part.UncompressedSize64 > maxInflatedBytes-a.inflated {
		return nil, errInflates
	}
	a.inflated += part.UncompressedSize64
	if err := memory.TakeForText(ctx, int(min(part.UncompressedSize64, 2*value.MaxBytes))); err != nil {
		return nil, err
	}
	content, err := part.Open() // It holds nothing that needs closing.
	if err != nil {
		return nil, err
	}
	tokens := &guardedTokens{ctx: ctx, content: content, elementsLeft: math.MaxInt}
	tokens.decoder = xml.NewDecoder(tokens)
	tokens.decoder.CharsetReader = charset.NewReaderLabel
	return tokens, nil
}

// guardedTokens reads XML, and refuses whatever would make the decoder's memory grow.
type guardedTokens struct {
	ctx     context.Context
	content io.Reader
	decoder *xml.Decoder

	tokenBytes, depth, elementsLeft int
}

// Read implements io.Reader, for the decoder.
func (g *guardedTokens) Read(p []byte) (int, error) {
	if err := g.ctx.Err(); err != nil {
		return 0, err
	}
	if g.tokenBytes > maxTokenBytes {
		return 0, refuse("inflates to a tag or a text that is larger than the limit of %d MiB; split it", maxTokenBytes>>20)
	}
	n, err := g.content.Read(p)
	g.tokenBytes += n
	return n, err
}

// Token implements xml.TokenReader.
func (g *guardedTokens) Token() (xml.Token, error) {
	g.tokenBytes = 0
	token, err := g.decoder.RawToken()
	switch token.(type) {
	case xml.Directive:
		return nil, errEntities
	case xml.StartElement:
		g.depth++
		g.elementsLeft--
	case xml.EndElement:
		g.depth--
	}
	if g.depth > maxXMLDepth || g.elementsLeft < 0 {
		return nil, errors.New("its XML has too many elements, or nests them too deeply")
	}
	return token, err
}

// attribute returns the value of an element's attribute, in whatever namespace.
func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
