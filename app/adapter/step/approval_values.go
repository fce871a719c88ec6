package step

import (
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// maxValues bounds the values that come with a decision.
const maxValues = 2 * maxQuestion

// ApprovalFields reads the declarations in a question's Terms.Fields.
func ApprovalFields(declared value.JSON) workflow.Inputs {
	list, _ := declared.Value() // It was checked and encoded when the question was asked.
	return workflow.CompileInputs(value.NewObject("fields", list).Objects("fields"), nil, &problem.List{})
}

// ApprovalValues checks the values that come with a decision, and fills in the defaults. It returns "" for a
// question without fields. A mistake is no reason to hold up a refusal, so a refusal may lack required values,
// and its invalid values are dropped.
func ApprovalValues(declared value.JSON, given *value.Object, approved bool) (value.JSON, error) {
	if declared == "" && given.Len() == 0 {
		return "", nil
	}
	values, err := checkValues(declared, given, approved)
	if err == nil || approved || declared == "" {
		return values, err
	}
	return checkValues(declared, validValues(declared, given), false)
}

// validValues returns those of the given values that a refusal can have.
func validValues(declared value.JSON, given *value.Object) *value.Object {
	valid := value.NewObject()
	for _, name := range ApprovalFields(declared).Names() {
		v, isGiven := given.Lookup(name)
		if !isGiven {
			continue
		}
		valid.Set(name, v)
		if _, err := checkValues(declared, valid, false); err != nil {
			valid = valid.Without(name)
		}
	}
	return valid
}

func checkValues(declared value.JSON, given *value.Object, approved bool) (value.JSON, error) {
	var problems problem.List
	fields := ApprovalFields(declared)
	names := fields.Names()
	for _, name := range given.Without(names...).Keys() {
		problems.Errorf(problem.Path{"values", name}, "is none of this approval's fields%s", problem.Suggest(name, names))
	}
	for i := range fields {
		f := &fields[i]
		f.Required = f.Required && approved
		if given.Get(f.Name) != "" {
			continue
		}
		// The approver has emptied the field.
		if f.Required {
			problems.Errorf(problem.Path{"values", f.Name}, "is required; give it a value")
		} else if _, err := f.Convert(""); err != nil {
			// Its type has no empty value, so it is left out, and must not get its default back.
			f.Default = nil
			given = given.Without(f.Name)
		}
	}
	values := value.Encode(fields.Bind(given, "values", &problems))
	if len(values) > maxValues {
		problems.Errorf(problem.Path{"values"}, "are longer than the limit of %d KiB; shorten them", maxValues>>10)
	}
	if fields == nil {
		values = ""
	}
	return values, problems.Err("The decision was not taken, and the approval is still open. Correct these values.")
}
