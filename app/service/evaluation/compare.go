package evaluation

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"unicode/utf8"

	"millrace/app/core/value"
)

// maxSpelledOut is how many bytes of one step's calls a case holds as they are. It holds the further ones as digests.
const maxSpelledOut = 64 << 10

// expected is the log as a case's sent.
func (log *callLog) expected() *value.Object {
	sent := value.NewObject()
	for _, path := range log.byStep.Keys() {
		calls, size := []any{}, 0
		for _, call := range log.byStep.List(path) {
			size += len(value.Encode(call))
			if size > maxSpelledOut {
				call = digest(call)
			}
			calls = append(calls, call)
		}
		sent.Set(path, calls)
	}
	return sent
}

func digest(call any) string {
	return fmt.Sprintf("sha256:%.16x", sha256.Sum256([]byte(value.Encode(sortedKeys(call)))))
}

func sortedKeys(v any) any {
	switch v := v.(type) {
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			list[i] = sortedKeys(item)
		}
		return list
	case *value.Object:
		sorted := value.NewObject()
		for _, key := range slices.Sorted(slices.Values(v.Keys())) {
			sorted.Set(key, sortedKeys(v.Get(key)))
		}
		return sorted
	default:
		return v
	}
}

// compareSent has a remark for each way in which a run has not sent what a case wants. steps is the root that expectations read.
func compareSent(sent, steps *value.Object, log *callLog) (remarks []string) {
	for path, wanted := range sent.All() {
		if calls, isList := wanted.([]any); isList {
			remarks = append(remarks, compareCalls(path, calls, log.byStep.List(path))...)
			continue
		}
		fields := sent.Object(path)
		remarks = append(remarks, compareFields(path, "", fields.Keys(), fields, steps.Object(path).Object("input"))...)
	}
	return remarks
}

// compareCalls describes only the first call that differs.
func compareCalls(path string, wanted, got []any) (remarks []string) {
	if len(wanted) != len(got) {
		remarks = append(remarks, fmt.Sprintf("The number of calls of the step %q differs.\n%s", path, contrast(value.Int(len(wanted)), value.Int(len(got)))))
	}
	for i := range min(len(wanted), len(got)) {
		where := ""
		if len(wanted) > 1 {
			where = fmt.Sprintf(" in call %d of %d", i+1, len(wanted))
		}
		if differences := compareCall(path, where, wanted[i], got[i].(*value.Object)); differences != nil {
			return append(remarks, differences...)
		}
	}
	return remarks
}

func compareCall(path, where string, wanted any, got *value.Object) []string {
	if fields, spelledOut := wanted.(*value.Object); spelledOut {
		return compareFields(path, where, slices.Concat(fields.Keys(), got.Without(fields.Keys()...).Keys()), fields, got)
	}
	if value.Text(wanted) == digest(got) {
		return nil
	}
	return []string{fmt.Sprintf("What the step %q sends differs%s, which the case holds only as a digest.\ngot: %s", path, where, shown(got))}
}

func compareFields(path, where string, names []string, wanted, got *value.Object) (remarks []string) {
	for _, name := range names {
		if !value.Identical(wanted.Get(name), got.Get(name)) {
			remarks = append(remarks, fmt.Sprintf("The %s of the step %q differs%s.\n%s", name, path, where, contrast(wanted.Get(name), got.Get(name))))
		}
	}
	return remarks
}

// contrast quotes two values. It begins long ones shortly before their first difference, which a cut might otherwise hide.
func contrast(wanted, got any) string {
	a, b := string(value.Encode(wanted)), string(value.Encode(got))
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	const lead = maxShown / 5
	if same > maxShown-lead {
		start := same - lead
		for !utf8.RuneStart(a[start]) {
			start--
		}
		a, b = "…"+a[start:], "…"+b[start:]
	}
	return "wanted: " + value.Shorten(a, maxShown) + "\ngot: " + value.Shorten(b, maxShown)
}
