package views

import (
	"context"

	"github.com/a-h/templ"

	"millrace/app/core/file"
	"millrace/app/core/workflow"
)

// keptFiles lists the file that the field starts with, if it has one.
func (f Field) keptFiles() []file.File {
	kept, isFile := workflow.AsFile(f.Value)
	if !isFile || kept.ID == "" {
		return nil
	}
	return []file.File{kept}
}

// keptFile returns the zero value for a field that starts without a file.
func (f Field) keptFile(ctx context.Context) shownFile {
	kept := f.keptFiles()
	if kept == nil {
		return shownFile{}
	}
	return lookedUp(ctx, kept[0])
}

func (f Field) fileAttributes(kept shownFile) templ.Attributes {
	f.Required = f.Required && !kept.isStored
	return f.attributes()
}

// keepAttributes gives the box an id that changes with its file, so that an update of the page ticks it again.
func (f Field) keepAttributes(kept shownFile) templ.Attributes {
	all := templ.Attributes{"id": f.id() + "-" + kept.ID, "name": f.Name}
	if form, ok := f.Attributes["form"]; ok {
		all["form"] = form
	}
	return all
}

// formEncoding returns the attributes of a form that has the fields of these inputs.
func formEncoding(inputs workflow.Inputs) templ.Attributes {
	if inputs.Files() == nil {
		return nil
	}
	return templ.Attributes{"enctype": "multipart/form-data"}
}
