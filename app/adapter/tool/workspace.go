package tool

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"millrace/app/adapter/secret"
	"millrace/app/adapter/workspace"
	"millrace/app/core/field"
	"millrace/app/core/resource"
	"millrace/app/core/shell"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// These keep a result within what a model is shown, so that the end of a command's output is never what is cut.
const (
	readAtOnce       = 48 << 10
	logHead, logTail = 8 << 10, 40 << 10
)

// desk is a workspace as an agent works at it.
type desk struct {
	*workspace.Workspace
	masker *secret.Masker
}

var (
	folderField = field.Field{Name: "path", Help: "A folder; by default the whole workspace."}
	fileField   = field.Field{Name: "path", Required: true, Help: "The file's path in the workspace."}
)

// InWorkspace lists the tools that a permission gives.
func InWorkspace(w *workspace.Workspace, may resource.Permission, masker *secret.Masker) (tools []Tool) {
	d := desk{w, masker}
	add := func(needs resource.Permission, name, description string, call func(context.Context, *value.Object) (string, error), fields ...field.Field) {
		if may >= needs {
			t := fromFields(fields, call)
			t.ID, t.Description, t.Acts = workflow.WorkspaceServer+"/"+name, description, needs == resource.RunsCommands || needs == resource.Writes && w.IsInPlace()
			t.Once = name == "edit_file"
			tools = append(tools, t)
		}
	}
	add(resource.Reads, "list_files", "Lists the files and folders under a folder of the workspace.", d.list, folderField)
	add(resource.Reads, "read_file", "Reads a text file of the workspace.", d.read, fileField,
		field.Field{Name: "from_line", Kind: field.Integer, Min: 1, Max: 1e9, Default: value.Int(1), Help: "Where to begin, in a long file."})
	add(resource.Reads, "search_files", "Finds the lines that match a pattern, as path:line:text.", d.search,
		field.Field{Name: "pattern", Required: true, Help: "A regular expression, in RE2 syntax."}, folderField)
	add(resource.Writes, "write_file", "Creates or replaces a file of the workspace.", d.write, fileField,
		field.Field{Name: "content", Kind: field.Any, Required: true, Help: "All that the file is to hold."})
	add(resource.Writes, "edit_file", "Replaces one piece of a file's text.", d.edit, fileField,
		field.Field{Name: "old_text", Required: true, Help: "Text that the file has exactly once."}, field.Field{Name: "new_text", Kind: field.Any, Required: true, Help: "What is to stand there."})
	add(resource.RunsCommands, "run_command", "Runs a bash command line in the workspace, with no input, and gives its exit code and output.", d.run,
		field.Field{Name: "command", Required: true, Help: "The command line."}, field.Field{Name: "workdir", Help: "The folder to run it in."})
	return tools
}

// fromFields declares a text that may be empty as Any, since an empty Text counts as left out.
func fromFields(fields []field.Field, call func(context.Context, *value.Object) (string, error)) Tool {
	properties, required := value.NewObject(), []string{}
	for _, f := range fields {
		kind := "string"
		if f.Kind == field.Integer {
			kind = "integer"
		}
		if properties.Set(f.Name, Parameter(kind, f.Help)); f.Required {
			required = append(required, f.Name)
		}
	}
	return Tool{
		Parameters: Parameters(properties, required...),
		Check: func(arguments *value.Object) error {
			_, err := declared(fields, arguments)
			return err
		},
		Call: func(ctx context.Context, arguments *value.Object) (any, error) {
			arguments, _ = declared(fields, arguments) // They have been checked.
			return call(ctx, arguments)
		},
	}
}

func (d desk) list(ctx context.Context, arguments *value.Object) (string, error) {
	return d.List(ctx, arguments.Text("path"))
}

func (d desk) read(_ context.Context, arguments *value.Object) (string, error) {
	content, err := d.Read(arguments.Text("path"))
	var part strings.Builder
	number := 0
	for line := range strings.Lines(d.masker.Text(content)) {
		if number++; part.Len() > 0 && part.Len()+len(line) > readAtOnce {
			return fmt.Sprintf("%s[The file goes on. Read it again with from_line %d.]", &part, number), nil
		} else if number >= int(arguments.Float("from_line")) {
			part.WriteString(line)
		}
	}
	return part.String(), err
}

func (d desk) search(ctx context.Context, arguments *value.Object) (string, error) {
	pattern, err := regexp.Compile(arguments.Text("pattern"))
	if err != nil {
		return "", err
	}
	return d.Search(ctx, arguments.Text("path"), pattern, d.masker)
}

func (d desk) write(_ context.Context, arguments *value.Object) (string, error) {
	content := value.Text(arguments.Get("content"))
	if err := d.checkMasked(arguments.Text("path"), content); err != nil {
		return "", err
	}
	return "Written.", d.Write(arguments.Text("path"), content)
}

func (d desk) edit(_ context.Context, arguments *value.Object) (string, error) {
	if err := d.checkMasked(arguments.Text("path"), arguments.Text("old_text")); err != nil {
		return "", err
	}
	return "Edited.", d.Edit(arguments.Text("path"), arguments.Text("old_text"), value.Text(arguments.Get("new_text")))
}

// checkMasked keeps a model from writing back the mask that it read in place of a secret.
func (d desk) checkMasked(path, text string) error {
	if old, _ := d.Read(path); strings.Contains(text, secret.Mask) && d.masker.Text(old) != old {
		return fmt.Errorf("the file has a secret where you see %s, which must stay; use edit_file on text that doesn't include it", secret.Mask)
	}
	return nil
}

// run leaves a quarter of the step's time, so that the model hears of a command that hangs and can go on.
func (d desk) run(ctx context.Context, arguments *value.Object) (string, error) {
	deadline, _ := ctx.Deadline()
	limited, cancel := context.WithTimeout(ctx, time.Until(deadline)*3/4)
	defer cancel()
	command := workspace.Command{Dir: arguments.Text("workdir"), Output: d.NewOutput(d.masker, func(string) {})}
	script, err := new(shell.Line).Script(arguments.Text("command"))
	if command.Script = script; err != nil {
		return "", fmt.Errorf("the command %w", err)
	}
	code, err := d.Run(limited, command)
	if err != nil || ctx.Err() != nil {
		return "", cmp.Or(err, ctx.Err())
	}
	ending, log := fmt.Sprintf("Exit code %d.", code), shell.Uncoloured(command.Output.End().Log)
	if limited.Err() != nil {
		ending = "It took too long, and was killed."
	}
	if len(log) > logHead+logTail {
		log = log[:logHead] + "\n[The middle of the output is left out.]\n" + log[len(log)-logTail:]
	}
	return strings.TrimSpace(ending + "\n" + log), nil
}
