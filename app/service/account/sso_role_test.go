package account

import (
	"maps"
	"testing"

	"millrace/app/core/access"
	"millrace/db"
)

func TestParseGrant(t *testing.T) {
	for text, want := range map[string]Grant{
		" staff = viewer":             {Group: "staff", Organization: "default", Tenant: "default", Role: access.Viewer},
		"billing=acme/finance:editor": {Group: "billing", Organization: "acme", Tenant: "finance", Role: access.Editor},
		"cn=ops=admin":                {Group: "cn=ops", Organization: "default", Tenant: "default", Role: access.Admin},
	} {
		if got, err := ParseGrant(text); err != nil || got != want {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "viewer", "=viewer", "staff=", "staff=boss", "staff=acme:viewer"} {
		if got, err := ParseGrant(text); err == nil {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestGroupsChangeOnlyTheRolesThatCameFromGroups(t *testing.T) {
	roles := tenantRoles{{ID: 1}: access.Editor, {ID: 2}: access.Editor, {ID: 4}: access.Viewer}
	roles.reconcile([]db.MembershipsOfRow{
		{ID: 1, FromGroups: true},
		{ID: 2, FromGroups: false},
		{ID: 3, FromGroups: true},
	})
	want := tenantRoles{{ID: 1}: access.Editor, {ID: 3}: noRole, {ID: 4}: access.Viewer}
	if !maps.Equal(roles, want) {
		t.Errorf("got %v, want %v", roles, want)
	}
}
