package e2e

import (
	"fmt"
	"strings"
	"testing"

	"millrace/app/adapter/document/documenttest"
	"millrace/app/core/file"
	"millrace/app/core/value"
	. "millrace/app/e2e/apptest"
)

func extractSpec(fields string) string {
	return fmt.Sprintf(`
inputs: [{name: f, type: file}]
steps: [{id: x, type: extract, extract: {from: "{{ inputs.f }}", %s}}]`, fields)
}

func fileIn(t *testing.T, encoded string) file.File {
	t.Helper()
	v, err := value.JSON(encoded).Value()
	NoError(t, err)
	f, isFile := file.From(v)
	Equal(t, isFile, true)
	return f
}

func TestExtractReadsEachFormat(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const cell = `<c t="inlineStr"><is><t>%s</t></is></c>`
	titled := fmt.Sprintf(`<row>`+cell+`</row><row r="3">`+cell+cell+`</row><row>`+cell+`<c><v>2.5</v></c></row>`,
		"Stock", "item", "kilos", "007")
	tests := []struct{ name, content, fields, want string }{
		{"a.csv", "\uFEFFzip;town\r\n00123;Malmö\r\n", "", `[{"zip":"00123","town":"Malmö"}]`},
		{"a.csv", "town\nMalm\xf6\n", "encoding: windows-1252", `[{"town":"Malmö"}]`},
		{"a.csv", "a,b", "as: text", `"a,b"`},
		{"a.json", "\uFEFF[9007199254740993]", "", `[9007199254740993]`},
		{"a.xml", `<a b="1">c</a>`, "", `{"a":{"@b":"1","#text":"c"}}`},
		{"a.bin", "\xff\x00", "as: base64", `"/wA="`},
		{"a.txt", "", "", `""`},
		{"download", documenttest.XLSX(titled, ""), "sheet: stock", `[{"item":"007","kilos":2.5}]`},
		{"a.docx", documenttest.DOCX("<p><t>Rye</t></p>"), "", `"Rye"`},
	}
	for _, test := range tests {
		Equal(t, m.RunForResult(m.Apply(extractSpec(test.fields)), m.FileInput(m.Upload(test.name, test.content))), test.want)
	}
}

func TestExtractNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	longHeader := strings.Repeat("h", 20_000) + strings.Repeat("\n1", 1000)
	tests := []struct{ name, content, fields, words string }{
		{"a.csv", "town\nMalm\xf6\n", "", "encoding"},
		{"a.xlsx", "", "", "damaged"},
		{"a.json", "{", "", "can't be read as json"},
		{"a.xml", `<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>`, "", "entit"},
		{"a.png", "\x89PNG\r\n\x1a\n", "", "picture"},
		{"a.xlsx", documenttest.XLSX("", ""), "sheet: Rye", "its sheets are"},
		{"a.xlsx", documenttest.XLSX("", ""), "as: csv", "format XLSX"},
		{"a.csv", longHeader, "", "16 MiB"},
	}
	for _, test := range tests {
		m.RunToFailure(m.Apply(extractSpec(test.fields)), m.FileInput(m.Upload(test.name, test.content)), test.name, test.words)
	}

	stored := m.FileInput(m.Upload("a.txt", "Rye"))
	const forged = "{file: inputs.f.file, name: 'a', type: '', size: 1, sha256: ''}"
	for from, words := range map[string]string{forged: "stored file", "inputs.f.name": "must be a file"} {
		m.RunToFailure(m.Apply(strings.Replace(extractSpec(""), "inputs.f", from, 1)), stored, words)
	}
	m.ApplyRefused(extractSpec("encoding: klingon"), "encoding", "charset")
	m.ApplyRefused(extractSpec("as: csv, sheet: Stock"), "sheet")
	m.ApplyRefused(oneStepSpec("type: extract, extract: {from: invoice.pdf}"), "must be a file")
}

func TestTheFileStepWritesTheFormatOfItsName(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	spec := func(fields string) string { return oneStepSpec("type: file, file: {" + fields + "}") }
	tests := []struct{ fields, wantType, want string }{
		{`name: a.CSV, value: [{a: "=1+1", b: 2}]`, "text/csv", "a,b\n'=1+1,2\n"},
		{`name: a.json, value: {a: 1}`, "application/json", "{\n  \"a\": 1\n}\n"},
		{`name: a.json, value: "[1]"`, "application/json", "[1]"},
		{`name: ../a.md, value: "# Rye"`, "text/markdown", "# Rye"},
		{`name: a.pdf, value: "data:application/pdf;base64,JVBE Ri3_", encoding: base64`, "application/pdf", "%PDF-\xff"},
	}
	for _, test := range tests {
		made := fileIn(t, m.RunForResult(m.Apply(spec(test.fields)), `{}`))
		Equal(t, made.Type, test.wantType)
		Equal(t, m.Download(made), test.want)
	}
	m.RunToFailure(m.Apply(spec(`name: a.bin, value: "?", encoding: base64`)), `{}`, "not base64")
	m.RunToFailure(m.Apply(spec(`name: a.xlsx, value: 1`)), `{}`, "file.value", "list")
}

func TestNoSecretPassesThroughAFile(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.SetSecret("KEY", "heron-4410-egret")
	m.ApplyRefused(oneStepSpec(`type: file, file: {name: a.txt, value: "{{ secret.KEY }}"}`), "secret")

	login := NewPeer(t, Reply(200, `{"token": "`+sessionToken+`"}`))
	workflow := m.Applyf(`
inputs: [{name: f, type: file}]
steps:
  - {id: in, type: http, http: {url: %q, headers: {Key: "{{ secret.KEY }}"}}, sensitive: [body.token], next: read}
  - {id: read, type: extract, extract: {from: "{{ inputs.f }}"}, next: write}
  - {id: write, type: file, file: {name: a.txt, value: ["{{ steps.in.output.body }}", "{{ steps.read.output }}"]}}`, login.URL)
	echo := m.Upload("echo.docx", documenttest.DOCX("<t>heron-4410-egret "+sessionToken+"</t>"))
	made := fileIn(t, m.RunForResult(workflow, m.FileInput(echo)))
	Equal(t, m.Download(made), `[{"token":"[secret]"},"[secret] [secret]"]`)
}

func TestASavedCaseComparesAFileByItsContent(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, Reply(200, "{}"))
	apply := func(kilos int) {
		m.Apply(WorkflowYAML("stock", fmt.Sprintf(`
steps:
  - {id: write, type: file, file: {name: a.xlsx, value: [{item: rye, kilos: %d}]}, next: read}
  - {id: read, type: extract, extract: {from: "{{ steps.write.output }}"}, next: send}
  - {id: send, type: http, http: {method: POST, url: %q, body: {sheet: "{{ steps.write.output }}"}}}
result: "{{ steps.write.output }}"`, kilos, peer.URL)))
	}
	apply(3)
	m.RunAndSaveCase("stock")
	Equal(t, m.Evaluate("stock-cases", 0).Status, "passed")
	apply(4)
	Equal(t, m.Evaluate("stock-cases", 0).Status, "failed")
}

func TestTheInvoiceTemplateTurnsAPDFIntoASpreadsheet(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	model := NewPeer(t, ModelReply(`{"supplier": "Timber Yard", "number": "27/88", "currency": "EUR", "total": 42.5,
		"lines": [{"text": "oak", "amount": 40}, {"text": "=nails", "amount": 2.5}]}`))
	accounting := NewPeer(t, Reply(201, "{}"))
	m.Apply(ModelYAML("default", "openai", model.URL))
	m.Apply(CredentialYAML("accounting", accounting.URL, "heron-4410-egret"))
	workflow := cloneTemplate(m.Client, "invoice-extraction", "").Name

	scan := m.Upload("invoice.pdf", documenttest.PDF("Timber Yard, invoice 27/88\noak 40.00\nnails 2.50", "Total 42.50 EUR"))
	result, err := value.JSON(m.RunForResult(workflow, fmt.Sprintf(`{"scan": %s}`, value.Encode(scan.Value())))).Object()
	NoError(t, err)
	Contains(t, model.Next().Text, `oak 40.00\nnails 2.50\n\nTotal 42.50 EUR`)
	Contains(t, accounting.Next().Text, `"total":42.5`)

	sheet, _ := file.From(result.Get("spreadsheet"))
	Equal(t, sheet.Name, "invoice-27-88.xlsx")
	rows := m.RunForResult(m.Apply(extractSpec("")), m.FileInput(sheet))
	Equal(t, rows, `[{"text":"oak","amount":40},{"text":"=nails","amount":2.5}]`)
	m.RunToFailure(workflow, `{}`, "extract.from")
}
