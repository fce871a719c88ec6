package evaluation

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"unicode/utf8"

	"millrace/app/core/resource"
	"millrace/app/core/value"
)

const (
	// maxSpelledOut is how many bytes of one step's calls a case holds in full. It holds later calls as digests.
	maxSpelledOut = 64 << 10
	// maxQuoted is how much of a value a remark quotes.
	maxQuoted = 500
)

// asSent returns the calls in the form of the field sent of a case.
func (log *callLog) asSent() *value.Object {
	sent := value.NewObject()
	for _, path := range log.byStep.Keys() {
		calls := []any{}
		size := 0
		for _, call := range log.comparableCalls(path) {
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

// digest returns a short hash of a call, which the order of its keys has no effect on.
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

// compareOutcome returns a remark if a run's result is not the one that its case wants, and one if its saved state isn't.
func compareOutcome(c *resource.Case, data *value.Object, log *callLog) []string {
	var remarks []string
	result := log.withoutIDs(data.Get("result"))
	if c.Result != "" && !value.Identical(withoutFileIDs(decode(c.Result)), result) {
		remarks = append(remarks, "The result differs.\n"+contrast(decode(c.Result), result))
	}
	saved := log.withoutIDs(data.Get("saved"))
	if c.Saved != "" && !value.Identical(withoutFileIDs(decode(c.Saved)), saved) {
		remarks = append(remarks, "The state to save differs.\n"+contrast(decode(c.Saved), saved))
	}
	return remarks
}

// compareSent returns a remark for each difference between what a run has sent and what its case wants. For each step,
// sent has either a list of all its calls, or some of the fields of its input in steps.
func compareSent(sent, steps *value.Object, log *callLog) (remarks []string) {
	for path, wanted := range sent.All() {
		if calls, isList := withoutFileIDs(wanted).([]any); isList {
			remarks = append(remarks, compareCalls(path, calls, log.comparableCalls(path))...)
			continue
		}
		fields := sent.Object(path)
		input := steps.Object(path).Object("input")
		remarks = append(remarks, compareFields(path, "", fields.Keys(), fields, input)...)
	}
	return remarks
}

// compareCalls compares the number of a step's calls, and describes the first call that differs.
func compareCalls(path string, wanted, got []any) (remarks []string) {
	if len(wanted) != len(got) {
		counts := contrast(value.Int(len(wanted)), value.Int(len(got)))
		remarks = append(remarks, fmt.Sprintf("The number of calls of the step %q differs.\n%s", path, counts))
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

// compareCall compares a call with what a case has for it, which is either all of its fields or their digest.
func compareCall(path, where string, wanted any, got *value.Object) []string {
	if fields, spelledOut := wanted.(*value.Object); spelledOut {
		unexpected := got.Without(fields.Keys()...).Keys()
		return compareFields(path, where, slices.Concat(fields.Keys(), unexpected), fields, got)
	}
	if value.Text(wanted) == digest(got) {
		return nil
	}
	const remark = "What the step %q sends differs%s, which the case holds only as a digest.\ngot: %s"
	return []string{fmt.Sprintf(remark, path, where, quote(got))}
}

func compareFields(path, where string, names []string, wanted, got *value.Object) (remarks []string) {
	for _, name := range names {
		if !value.Identical(wanted.Get(name), got.Get(name)) {
			values := contrast(wanted.Get(name), got.Get(name))
			remarks = append(remarks, fmt.Sprintf("The %s of the step %q differs%s.\n%s", name, path, where, values))
		}
	}
	return remarks
}

// contrast quotes two values. Long ones are quoted from shortly before their first difference, so that it is not cut off.
func contrast(wanted, got any) string {
	a := string(value.Encode(wanted))
	b := string(value.Encode(got))
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	const lead = maxQuoted / 5
	if same > maxQuoted-lead {
		start := same - lead
		for !utf8.RuneStart(a[start]) {
			start--
		}
		a = "…" + a[start:]
		b = "…" + b[start:]
	}
	return "wanted: " + value.Shorten(a, maxQuoted) + "\ngot: " + value.Shorten(b, maxQuoted)
}

func quote(v any) string { return value.Shorten(string(value.Encode(v)), maxQuoted) }
