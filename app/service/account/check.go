package account

import (
	"net/mail"
	"strings"
	"unicode/utf8"

	"millrace/app/core/access"
	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// MinPassword is the fewest characters that a password may have.
const MinPassword = 10

// normalizeEmail returns an address as it is stored and compared.
func normalizeEmail(email string) string {
	return value.Printable(value.Shorten(strings.ToLower(strings.TrimSpace(email)), 300))
}

// isValidEmail accepts a bare address, without a display name.
func isValidEmail(email string) bool {
	parsed, err := mail.ParseAddress(email)
	return err == nil && parsed.Address == email && len(email) <= 254
}

func checkEmail(email string, problems *problem.List) {
	if !isValidEmail(email) {
		problems.Errorf(problem.Path{"email"}, "must be an address such as name@example.com")
	}
}

func checkPassword(password string, problems *problem.List) {
	if length := utf8.RuneCountInString(password); length < MinPassword || length > 1000 {
		problems.Errorf(problem.Path{"password"}, "must have at least %d characters, and at most 1,000", MinPassword)
	}
}

func isValidRole(role access.Role) bool { return role.Covers(access.Viewer) }

func checkRole(role access.Role, problems *problem.List) {
	if !isValidRole(role) {
		problems.Errorf(problem.Path{"role"}, "must be viewer, operator, editor or admin")
	}
}

func checkPattern(name, text string, pattern *field.Pattern, problems *problem.List) {
	if !pattern.MatchString(text) {
		problems.Errorf(problem.Path{name}, "must have %s", pattern.Rule)
	}
}
