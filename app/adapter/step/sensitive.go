package step

import (
	"slices"
	"strconv"
	"strings"

	"millrace/app/adapter/secret"
	"millrace/app/core/template"
	"millrace/app/core/value"
)

// The sensitive values of an output are stored encrypted ("sealed"). A later step sees its data in two forms:
// a field that is sent outward gets those values decrypted, and every other template gets masks.

// maskedData returns the attempt's data with a mask in place of each sensitive value.
func (a Attempt) maskedData() Data { return a.mapSensitive(maskValue) }

// Masked returns the record as it may be shown, with a mask in place of each sensitive value.
func (r Record) Masked() Record { return r.mapSensitive(maskValue) }

func maskValue(v any) any {
	if v == nil {
		return nil
	}
	return secret.Mask
}

// mapSensitive returns a copy of the attempt's data in which change has been applied to each sensitive value.
func (a Attempt) mapSensitive(change func(any) any) Data {
	d := a.Data
	d.Last = replaceAll(d.Last, a.Step.Sensitive, change)
	d.Output = replaceAll(d.Output, a.Step.Sensitive, change)
	d.Steps = slices.Clone(d.Steps)
	for i, r := range d.Steps {
		d.Steps[i] = r.mapSensitive(change)
	}
	return d
}

func (r Record) mapSensitive(change func(any) any) Record {
	r.Output = replaceAll(r.Output, r.SensitivePaths, change)
	if r.Stored != nil {
		r.Stored = mapSealedItems(*r.Stored, change)
	}
	return r
}

// mapSealedItems returns a list that applies change to the sealed values of each item as the item is read.
func mapSealedItems(list template.StoredList, change func(any) any) *template.StoredList {
	read := list.Item
	list.Item = func(index int) (any, error) {
		item, err := read(index)
		if err != nil {
			return nil, err
		}
		return replaceAll(item, secret.SealedPaths(item), change), nil
	}
	return &list
}

func replaceAll(v any, paths [][]string, change func(any) any) any {
	for _, path := range paths {
		v = value.Replace(v, path, change)
	}
	return v
}

// openSensitive decrypts the sensitive values in the data, has them masked from now on, and gives them to the
// step's outward fields.
func (x *execution) openSensitive() {
	for _, r := range x.Data.Steps {
		for _, sealed := range r.Sealed {
			x.learnSensitive(x.Vault.Open(sealed), 1)
		}
	}
	opened := x.mapSensitive(func(v any) any {
		v = x.Vault.Open(v)
		x.learnSensitive(v, 1)
		return v
	})
	if x.scope.Sensitive != nil && x.Step.MaySendSecrets() {
		x.outwardRoots = opened.scope().Roots
	}
}

// learnSensitive has a value masked from now on, if its text has at least minLength bytes. Inside a list or an
// object it skips the short members. Otherwise an id of 1 beside a token would have every later 1 masked.
func (x *execution) learnSensitive(v any, minLength int) {
	if x.scope.Sensitive == nil {
		x.scope.Sensitive = map[string]bool{}
	}
	switch v := v.(type) {
	case nil, bool:
	case []any:
		for _, item := range v {
			x.learnSensitive(item, secret.MinLengthInsideWords)
		}
	case *value.Object:
		for _, member := range v.All() {
			x.learnSensitive(member, secret.MinLengthInsideWords)
		}
	default:
		if text := value.Text(v); len(text) >= minLength {
			x.scope.Sensitive[text] = true
			x.masker.Add(text)
		}
	}
}

// sealSensitive encrypts the sensitive values of an output, and has them masked wherever else they turn up.
func (x *execution) sealSensitive(output any) any {
	paths := x.Step.Sensitive
	if x.succeeded {
		paths = withEnclosingPaths(output, paths)
	}
	for _, path := range paths {
		found := false
		output = value.Replace(output, path, func(v any) any {
			found = true
			if v == nil || secret.IsSealed(value.Text(v)) {
				return v
			}
			x.learnSensitive(v, 1)
			return x.Vault.Seal(v)
		})
		if !found {
			note := "the output has no " + strings.Join(path, ".") + ", so that sensitive path hid nothing"
			x.scope.Notes = append(x.scope.Notes, note)
		}
	}
	return output
}

// withEnclosingPaths adds each place where a path expects an object, but the output has a text or a list.
// Such a reply, a form or a list of records, may well hold the sensitive value all the same.
func withEnclosingPaths(output any, paths [][]string) [][]string {
	all := slices.Clone(paths)
	for _, path := range paths {
		at := output
		for i, key := range path {
			if i > 0 && hasContentWithoutKey(at, key) {
				all = append(all, path[:i])
				break
			}
			at, _ = value.Child(at, key)
		}
	}
	return all
}

// hasContentWithoutKey reports whether v is a text or a list that is not empty, and that the key can't lead into.
func hasContentWithoutKey(v any, key string) bool {
	switch v := v.(type) {
	case string:
		return v != ""
	case []any:
		_, err := strconv.Atoi(key)
		selectsItems := err == nil || key == "*"
		return len(v) > 0 && !selectsItems
	default:
		return false
	}
}
