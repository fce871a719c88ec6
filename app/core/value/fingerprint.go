package value

import (
	"fmt"
	"slices"
	"strconv"
)

// Fingerprint returns a text that two values share exactly if they are Identical.
func Fingerprint(v any) string { return string(appendFingerprint(nil, v)) }

func appendFingerprint(out []byte, v any) []byte {
	switch v := v.(type) {
	case string:
		out = strconv.AppendInt(append(out, '"'), int64(len(v)), 10)
		return append(append(out, ':'), v...)
	case Number:
		return fmt.Append(append(out, '#'), v.decimal())
	case []any:
		out = append(out, '[')
		for _, item := range v {
			out = appendFingerprint(out, item)
		}
		return append(out, ']')
	case *Object:
		keys := v.Keys()
		slices.Sort(keys)
		out = append(out, '{')
		for _, key := range keys {
			out = appendFingerprint(appendFingerprint(out, key), v.Get(key))
		}
		return append(out, '}')
	default:
		return fmt.Append(out, v)
	}
}
