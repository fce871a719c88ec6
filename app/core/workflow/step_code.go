package workflow

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// Code runs JavaScript on the values that it is given. It can reach nothing else.
var Code = &StepType{
	Name:          "code",
	Label:         "Code",
	Icon:          "code",
	About:         "Reshapes data with JavaScript.",
	Fields:        CodeFields,
	SummaryFields: []string{"source"},
	// An attempt may wait for a helper process, and must not hold a quick worker meanwhile.
	Queue:           RequestQueue,
	Pure:            true,
	AllowsSensitive: true,
	check:           checkCodeStep,
}

// CodeFields are the fields of a code step, and the arguments of the tool CodeTool.
var CodeFields = []field.Field{
	{
		Name:     "with",
		Kind:     field.Map,
		Item:     anything,
		Template: true,
		Help:     "The data that the code needs. Each name becomes a variable.",
		Form:     field.Form{Label: "Variables"},
	},
	{
		Name:     "source",
		Required: true,
		Help:     "Write JavaScript that returns the output. It takes no placeholders, and has no network or files.",
		Form:     field.Form{Label: "JavaScript", Multiline: true, Code: true, Example: "return orders.filter(o => o.paid)"},
	},
}

var (
	identifier    = regexp.MustCompile(`^[\pL_$][\pL\p{Mn}\p{Mc}\p{Nd}_$]*$`)
	reservedWords = strings.Fields(`await break case catch class const continue debugger default delete do else enum
		export extends false finally for function if import in instanceof new null return super switch this throw true
		try typeof var void while with`)
)

// CheckCodeVariable refuses a name that a variable can't have in JavaScript.
func CheckCodeVariable(name string) error {
	if !identifier.MatchString(name) {
		return errors.New("becomes a variable, so it must be named with letters, digits, _ and $, and not begin with a digit")
	}
	if slices.Contains(reservedWords, name) {
		return errors.New("is a word of JavaScript's own, so no variable can have that name; choose another")
	}
	return nil
}

func checkCodeStep(c *compiler, s *Step, at problem.Path) { c.checkCode(s.Block, at) }

// checkCode checks the names and the syntax in an object of CodeFields.
func (c *compiler) checkCode(block *value.Object, at problem.Path) {
	var names []string
	for _, name := range block.Object("with").Keys() {
		if err := CheckCodeVariable(name); err != nil {
			c.Errorf(at.Key("with", name), "%v", err)
			continue
		}
		names = append(names, name)
	}
	if c.CheckSyntax == nil || !block.Has("source") {
		return
	}
	if err := c.CheckSyntax(block.Text("source"), names); err != nil {
		c.Errorf(at.Key("source"), "%v", err)
	}
}
