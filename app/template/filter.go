package template

import "millrace/app/value"

type filter struct {
	usage            string
	minArgs, maxArgs int
	apply            func(subject any, args []any) (any, error)
}

var filters = map[string]filter{
	"default": {"default(value) or default(value, true)", 1, 2, orDefault},
}

// orDefault replaces an undefined value and, when asked, one that is false.
func orDefault(subject any, args []any) (any, error) {
	_, missing := subject.(undefined)
	if missing || len(args) == 2 && value.Truthy(args[1]) && !value.Truthy(subject) {
		return args[0], nil
	}
	return subject, nil
}
