package document

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"millrace/app/adapter/document/documenttest"
	"millrace/app/core/file"
	"millrace/app/core/problem"
)

func open(ctx context.Context, name, content string) (*Document, error) {
	return Open(ctx, file.File{Name: name, Size: int64(len(content))}, strings.NewReader(content))
}

func textOf(ctx context.Context, name, content string) (string, error) {
	d, err := open(ctx, name, content)
	if err != nil {
		return "", err
	}
	return d.Text(ctx, "")
}

func expectText(t *testing.T, name, content, want string) {
	t.Helper()
	if got, err := textOf(t.Context(), name, content); err != nil || got != want {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func expectRefusal(t *testing.T, name, content, words string) {
	t.Helper()
	_, err := textOf(t.Context(), name, content)
	if !problem.Is(err, problem.Invalid) || !strings.Contains(err.Error(), words) || !strings.Contains(err.Error(), name) {
		t.Errorf("%s: got %v, want %q", name, err, words)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestDOCXText(t *testing.T) {
	const body = `<w:document xmlns:w="w" xmlns:mc="mc"><w:body>
		<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>Rye</w:t><w:tab/><w:t xml:space="preserve">&amp; </w:t></w:r>
			<w:del><w:r><w:delText>wheat</w:delText><w:br/></w:r></w:del><w:ins><w:r><w:t>oats</w:t></w:r></w:ins>
			<w:r><w:instrText>PAGE</w:instrText></w:r></w:p>
		<w:tbl><w:tr><w:tc><w:p/></w:tc><w:tc><w:p><w:t>a</w:t></w:p><w:p><w:t>b</w:t></w:p></w:tc><w:tc><w:p/></w:tc></w:tr></w:tbl>
		<w:p><mc:Choice><w:t>Box</w:t></mc:Choice><mc:Fallback><w:t>Box</w:t></mc:Fallback></w:p>
	</w:body></w:document>`
	content := documenttest.DOCX(body,
		"word/_rels/document.xml.rels", documenttest.Links("header", "h.xml", "header", "h.xml", "footnotes", "n.xml"),
		"word/h.xml", "<hdr><p><t>Mühle</t></p></hdr>",
		"word/n.xml", "<footnotes><p><t>Net</t></p></footnotes>")
	expectText(t, "without an extension", content, "Mühle\n\nRye\t& oats\n\ta b\t\nBox\n\nNet")
}

func TestBadFilesAreRefusedWithTheCause(t *testing.T) {
	var protected strings.Builder
	must(t, excelize.NewFile().Write(&protected, excelize.Options{Password: "rye"}))
	whole := documenttest.DOCX("<d><t>Rye</t></d>")
	oneRow := func(cells string) string { return documenttest.XLSX("<row>"+cells+"</row>", "") }
	longText := "<si><t>" + strings.Repeat("x", 30_000) + "</t></si>"

	tests := []struct{ name, content, words string }{
		{"protected.xlsx", protected.String(), "is protected by a password; save"},
		{"old.xls", string(compoundStart) + "rest", "save it as .xlsx"},
		{"cut.docx", whole[:len(whole)/2], "damaged"},
		{"text.xlsx", "a,b", "is no XLSX"},
		{"other.zip", documenttest.Zip("a.txt", "a"), "ZIP archive"},
		{"unclosed.docx", documenttest.DOCX("<d><t>Rye</t>"), "damaged"},
		{"blank.docx", documenttest.DOCX("<d><p/></d>"), "no text"},
		{"entities.docx", documenttest.DOCX(`<!DOCTYPE d [<!ENTITY a "b">]><d><t>&a;</t></d>`), "entities"},
		{"deep.docx", documenttest.DOCX(strings.Repeat("<a>", 2000)), "too deeply"},
		{"token.docx", documenttest.DOCX("<d>" + strings.Repeat(" ", 5<<20) + "</d>"), "limit of 4 MiB"},
		{"latin.txt", "M\xfchle", "encoding"},
		{"unclosed.xlsx", oneRow("<c><v>1</v>"), "damaged"},
		{"lost.xlsx", oneRow(`<c t="s"><v>0</v></c>`), "missing"},
		{"formula.xlsx", oneRow(`<c r="B1"><f>1+1</f><v/></c>`), "cell B1"},
		{"sparse.xlsx", documenttest.XLSX(strings.Repeat(`<row><c r="XFD1"><v>1</v></c></row>`, 300), ""), "million cells"},
		{"repeated.xlsx", documenttest.XLSX(strings.Repeat(`<row><c t="s"><v>0</v></c></row>`, 600), longText), "16 MiB"},
	}
	for _, test := range tests {
		expectRefusal(t, test.name, test.content, test.words)
	}
}

func TestAnArchiveThatInflatesPastTheLimitIsNotRead(t *testing.T) {
	d, err := open(t.Context(), "a.docx", documenttest.DOCX("<d><t>Rye</t></d>"))
	must(t, err)
	part := d.archive.parts["word/document.xml"]
	for declared, words := range map[uint64]string{1 << 40: "inflates to more", 3: "damaged"} {
		part.UncompressedSize64 = declared
		if _, err := d.Text(t.Context(), ""); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("with %d bytes declared: got %v", declared, err)
		}
	}
}

type brokenContent struct{}

func (brokenContent) ReadAt([]byte, int64) (int, error) { return 0, io.ErrClosedPipe }

func TestAFailedReadIsNotCalledDamage(t *testing.T) {
	if _, err := Open(t.Context(), file.File{Name: "a.pdf", Size: 9}, brokenContent{}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}

func FuzzOfficeParts(f *testing.F) {
	f.Add(`<row><c r="B1" t="s"><v>0</v></c><c s="-1"><v>1e3</v></c></row>`, "<si><t>_x000D_</t></si>")
	f.Add("<tc><p><t>a</t></p></tc></tr>", "")
	f.Fuzz(func(t *testing.T, part, texts string) {
		for _, content := range []string{documenttest.XLSX(part, texts), documenttest.DOCX(part), string(zipStart) + part} {
			if _, err := textOf(t.Context(), "a", content); err != nil && !problem.Is(err, problem.Invalid) {
				t.Fatal(err)
			}
		}
	})
}
