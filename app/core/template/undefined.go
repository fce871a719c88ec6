package template

import (
	"fmt"
	"strings"

	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// undefined is what a path that leads nowhere evaluates to. A default may still
// replace it, so it is reported only when something uses it.
type undefined struct {
	path   []string
	found  int // how many of the path's keys exist
	parent any // the value that they lead to
	// what describes a missing value that has no path.
	what string
	// expected is set where absence is no mistake.
	expected bool
}

func (u undefined) String() string {
	if u.what != "" {
		return u.what
	}
	whole := value.Shorten(strings.Join(u.path, "."), 200)
	if u.found == 0 {
		return whole + " has no value here"
	}
	known := value.Shorten(strings.Join(u.path[:u.found], "."), 200)
	switch parent := u.parent.(type) {
	case *value.Object:
		if parent.Len() == 0 {
			return fmt.Sprintf("%s doesn't exist: %s has no keys", whole, known)
		}
		return fmt.Sprintf("%s doesn't exist: %s has the keys %s", whole, known, firstKeys(parent))
	case []any:
		return fmt.Sprintf("%s doesn't exist: %s is a list of %d, numbered from 0", whole, known, len(parent))
	case *StoredList:
		return fmt.Sprintf("%s doesn't exist: %s is a list of %d, numbered from 0", whole, known, parent.Len)
	default:
		return fmt.Sprintf("%s doesn't exist: %s is %s", whole, known, value.Describe(parent))
	}
}

// firstKeys lists an object's first few keys for a message, and counts the rest.
func firstKeys(o *value.Object) string {
	const maxShown = 20
	var keys []string
	for key := range o.All() {
		if len(keys) == maxShown {
			return fmt.Sprintf("%s and %d more", problem.Names(keys), o.Len()-maxShown)
		}
		keys = append(keys, value.Shorten(key, 60))
	}
	return problem.Names(keys)
}
