package workflow

import (
	"millrace/app/core/field"
	"millrace/app/core/file"
)

// File makes a file of a value.
var File = &StepType{
	Name:          "file",
	Label:         "Make a file",
	Icon:          "file-plus",
	About:         "Makes a spreadsheet or another file of a value.",
	Fields:        fileFields,
	SummaryFields: []string{"name"},
	Queue:         RequestQueue,
	Pure:          true,
	output:        objectOutput(file.Shape.Fields...),
}

var fileFields = []field.Field{
	{
		Name:     "name",
		Required: true,
		Template: true,
		Strict:   true,
		Help:     "Name the file. Its extension chooses the format: .csv, .xlsx, .json, or else text.",
		Form:     field.Form{Label: "File name", Example: "report.xlsx"},
	},
	{
		Name:     "value",
		Kind:     field.Any,
		Required: true,
		Template: true,
		Strict:   true,
		Help:     "Give what the file holds. A table is a list of objects, or of lists.",
		Form:     field.Form{Multiline: true},
	},
	{
		Name:    "encoding",
		Kind:    field.Choice,
		Options: []string{"base64"},
		Help:    "With base64, the value is decoded, and the file has exactly those bytes.",
		Form:    field.Form{OptionLabels: map[string]string{"base64": "Base64"}},
	},
}
