// Package documenttest writes small documents for tests.
package documenttest

import (
	"archive/zip"
	"bytes"
	"fmt"
	"strings"
)

// PDF returns a document with one page for each text, in ASCII without brackets.
func PDF(pages ...string) string {
	var contents []string
	for _, text := range pages {
		lines := strings.ReplaceAll(text, "\n", ") Tj T* (")
		contents = append(contents, Stream("", "BT /F 12 Tf 16 TL 50 750 Td ("+lines+") Tj ET"))
	}
	return RawPDF("", "", contents)
}

// Font is the resources of a stream that writes in the font /F.
const Font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>>>"

// Stream returns a PDF's stream object, with more entries in its dictionary.
func Stream(entries, content string) string {
	return fmt.Sprintf("<<%s/Length %d>>\nstream\n%s\nendstream", entries, len(content), content)
}

// RawPDF returns a document with one page for each content stream, and more entries in its trailer and its pages.
// The other objects are numbered from 3.
func RawPDF(trailerEntries, pageEntries string, contents []string, others ...string) string {
	objects := append([]string{"<</Type/Catalog/Pages 2 0 R>>", ""}, others...)
	var kids strings.Builder
	for _, content := range contents {
		const page = "<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents %d 0 R%s%s>>"
		objects = append(objects, content, fmt.Sprintf(page, len(objects)+1, Font, pageEntries))
		fmt.Fprintf(&kids, "%d 0 R ", len(objects))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(contents), &kids)

	var body, offsets strings.Builder
	body.WriteString("%PDF-1.4\n")
	for i, object := range objects {
		fmt.Fprintf(&offsets, "%010d 00000 n \n", body.Len())
		fmt.Fprintf(&body, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	const layout = "%sxref\n0 %d\n0000000000 65535 f \n%strailer\n<</Size %[2]d/Root 1 0 R%[4]s>>\nstartxref\n%d\n%%%%EOF\n"
	return fmt.Sprintf(layout, &body, len(objects)+1, &offsets, trailerEntries, body.Len())
}

// Zip returns an archive. It takes each part's name, and then its content.
func Zip(namesAndContents ...string) string {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for i := 0; i < len(namesAndContents); i += 2 {
		part, _ := writer.Create(namesAndContents[i]) // Writing to memory can't fail.
		_, _ = part.Write([]byte(namesAndContents[i+1]))
	}
	_ = writer.Close()
	return archive.String()
}

// Links returns a part that links to others. It takes each link's kind, which is also its id, and then its target.
func Links(kindsAndTargets ...string) string {
	var links strings.Builder
	for i := 0; i < len(kindsAndTargets); i += 2 {
		const link = `<Relationship Id="%s" Type="http://example.com/%[1]s" Target="%s"/>`
		fmt.Fprintf(&links, link, kindsAndTargets[i], kindsAndTargets[i+1])
	}
	return "<Relationships>" + links.String() + "</Relationships>"
}

// DOCX returns a document with the given main part, and with more parts as Zip takes them.
func DOCX(document string, more ...string) string {
	parts := []string{"_rels/.rels", Links("officeDocument", "word/document.xml"), "word/document.xml", document}
	return Zip(append(parts, more...)...)
}

// XLSX returns a workbook of one sheet with the given rows, and the given shared texts.
func XLSX(rows, texts string) string {
	return Zip(
		"_rels/.rels", Links("officeDocument", "/xl/workbook.xml"),
		"xl/workbook.xml", `<workbook xmlns:r="r"><sheets><sheet name="Stock" r:id="worksheet"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels", Links("worksheet", "worksheets/sheet1.xml", "sharedStrings", "sharedStrings.xml"),
		"xl/worksheets/sheet1.xml", "<worksheet><sheetData>"+rows+"</sheetData></worksheet>",
		"xl/sharedStrings.xml", "<sst>"+texts+"</sst>",
	)
}
