package step

import (
	"slices"
	"strconv"
	"strings"

	"millrace/app/adapter/secret"
	"millrace/app/core/template"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// The templates of a step see two forms of its data. In what is sent outward, the
// sensitive values of earlier outputs are open. Everywhere else they are masks.

// hidden is the data with each sensitive value changed.
func (a Attempt) hidden(change func(any) any) Data {
	replace := func(v any, paths [][]string) any {
		for _, path := range paths {
			v = value.Replace(v, path, change)
		}
		return v
	}
	d := a.Data
	d.Steps, d.Last, d.Output = slices.Clone(d.Steps), replace(d.Last, a.Step.Sensitive), replace(d.Output, a.Step.Sensitive)
	for i, r := range d.Steps {
		d.Steps[i].Output = replace(r.Output, r.Hidden)
		if r.Stored != nil {
			d.Steps[i].Stored = changeSealed(*r.Stored, replace)
		}
	}
	return d
}

// changeSealed returns a list whose items pass through replace as they are read.
func changeSealed(list template.StoredList, replace func(v any, paths [][]string) any) *template.StoredList {
	read := list.Item
	list.Item = func(index int) (any, error) {
		item, err := read(index)
		return replace(item, secret.SealedPaths(item)), err
	}
	return &list
}

func masked(v any) any {
	if v == nil {
		return nil
	}
	return secret.Mask
}

// Masked is the output as it may be shown.
func (r Record) Masked() Record {
	return Attempt{Step: &workflow.Step{}, Data: Data{Steps: []Record{r}}}.hidden(masked).Steps[0]
}

// unseal readies the open form, if there is anything to open.
func (x *execution) unseal() {
	for _, r := range x.Data.Steps {
		for _, sealed := range r.Sealed {
			x.learn(x.Vault.Open(sealed), 1)
		}
	}
	open := x.hidden(func(v any) any {
		v = x.Vault.Open(v)
		x.learn(v, 1)
		return v
	})
	if x.scope.Sensitive != nil && x.Step.CalledAsTool() == "" { // A child run's inputs are stored.
		x.outward = open.scope().Roots
	}
}

// learn has a value masked from now on. Of a list or an object, it leaves out the short
// members, or an id of 1 beside a token would have every later 1 replaced.
func (x *execution) learn(v any, shortest int) {
	if x.scope.Sensitive == nil {
		x.scope.Sensitive = map[string]bool{}
	}
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			x.learn(item, secret.MinInsideWords)
		}
	case *value.Object:
		for _, member := range v.All() {
			x.learn(member, secret.MinInsideWords)
		}
	default:
		if _, isBool := v.(bool); v != nil && !isBool && len(value.Text(v)) >= shortest {
			x.scope.Sensitive[value.Text(v)] = true
			x.masker.Add(value.Text(v))
		}
	}
}

// seal encrypts the sensitive values of an output, and has them masked wherever else they turn up.
func (x *execution) seal(output any) any {
	paths := x.Step.Sensitive
	if x.succeeded {
		paths = cover(output, paths)
	}
	for _, path := range paths {
		found := false
		output = value.Replace(output, path, func(v any) any {
			if found = true; v == nil || secret.IsSealed(value.Text(v)) {
				return v
			}
			x.learn(v, 1)
			return x.Vault.Seal(v)
		})
		if !found {
			x.scope.Notes = append(x.scope.Notes, "the output has no "+strings.Join(path, ".")+", so that sensitive path hid nothing")
		}
	}
	return output
}

// cover adds, for a good output, the places where a path meets a text or a list instead of an
// object. Such a reply, a form or a list of records, may well hold the value all the same.
func cover(output any, paths [][]string) [][]string {
	all := slices.Clone(paths)
	for _, path := range paths {
		at := output
		for i, key := range path {
			_, notIndex := strconv.Atoi(key)
			text, _ := at.(string)
			if list, _ := at.([]any); i > 0 && (text != "" || len(list) > 0 && notIndex != nil && key != "*") {
				all = append(all, path[:i])
				break
			}
			at, _ = value.Child(at, key)
		}
	}
	return all
}
