package views

import (
	"slices"

	"millrace/app/core/access"
	"millrace/app/service/account"
)

// RemovalWarning returns the sentences to append wherever a member is removed whom single sign-on would let back in.
// For any other member it returns "".
func RemovalWarning(m account.Member) string {
	if !m.FromGroups {
		return ""
	}
	return " They came by single sign-on, and their group lets them back in at their next sign-in." +
		" To keep them out, remove them from that group at the provider too."
}

func removalQuestion(m account.Member) string {
	return "Remove " + m.Email + "? They lose access at once, and their tokens stop working." + RemovalWarning(m)
}

func invitationAdvice() string {
	lifetime := Count(account.InvitationDays, "day")
	return "Send it to them yourself. It works once, for " + lifetime + ", and is not shown again."
}

func invitationURL(i account.Invitation) string { return SettingsURL + "/invitations/" + i.ID.String() }

func isOnlyAdmin(m account.Member, members []account.Member) bool {
	isOtherAdmin := func(other account.Member) bool { return other.Role == access.Admin && other != m }
	return m.Role == access.Admin && !slices.ContainsFunc(members, isOtherAdmin)
}
