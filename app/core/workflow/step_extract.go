package workflow

import (
	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/text"
)

// Extract reads a file into a value.
var Extract = &StepType{
	Name:          "extract",
	Label:         "Read a file",
	Icon:          "file-text",
	About:         "Reads a document, a table or data out of a file.",
	Fields:        extractFields,
	SummaryFields: []string{"from"},
	Queue:         RequestQueue,
	Pure:          true,
	ReadsFiles:    true,
	check:         checkExtract,
}

var extractFields = []field.Field{
	{
		Name:     "from",
		Kind:     field.Any,
		Required: true,
		Template: true,
		Strict:   true,
		Help:     "Give the file to read.",
		Form:     field.Form{Label: "File", Example: "{{ inputs.scan }}"},
	},
	{
		Name:    "as",
		Kind:    field.Choice,
		Options: []string{"text", "json", "csv", "xlsx", "xml", "base64"},
		Help:    "By default the file's type decides. A PDF or DOCX gives its text, and a table a list of objects.",
		Form: field.Form{Label: "Read as", OptionLabels: map[string]string{
			"text": "Text", "json": "JSON", "csv": "CSV", "xlsx": "XLSX", "xml": "XML", "base64": "Base64",
		}},
	},
	{
		Name:     "sheet",
		Template: true,
		Strict:   true,
		Help:     "Which sheet of a workbook. By default, the first that is neither hidden nor empty.",
		Form:     field.Form{Applies: field.When("as", "", "xlsx")},
	},
	{
		Name:     "encoding",
		Template: true,
		Strict:   true,
		Help:     "The charset of a text file that is not in UTF-8, and doesn't say so itself.",
		Form: field.Form{
			Applies:     field.When("as", "", "text", "json", "csv", "xml"),
			Suggestions: []string{"windows-1252", "windows-1250", "windows-1251", "utf-16le", "shift_jis", "gbk"},
		},
	},
}

func checkExtract(c *compiler, s *Step, at problem.Path) {
	if from, isText := s.Block.Get("from").(string); isText && !field.HasPlaceholder(from) {
		c.Errorf(at.Key("from"), "must be a file, such as {{ inputs.scan }}, and not a name or an address; "+
			"fetch an address with an http step first")
	}
	for _, f := range extractFields {
		if f.Applies != nil && s.Block.Has(f.Name) && !f.Applies(s.Block) {
			c.Errorf(at.Key(f.Name), "has no meaning for a file that is read as %s; remove it", s.Block.Text("as"))
		}
	}
	if encoding := s.Block.Text("encoding"); encoding != "" && !field.HasPlaceholder(encoding) {
		if _, err := text.DecodeAs(nil, encoding); err != nil {
			c.Errorf(at.Key("encoding"), "is no known charset; give one such as windows-1252 or utf-16le")
		}
	}
}
