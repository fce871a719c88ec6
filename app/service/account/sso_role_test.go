package account

import (
	"maps"
	"slices"
	"testing"

	"millrace/app/core/access"
	"millrace/db"
)

func TestParseGrant(t *testing.T) {
	for text, want := range map[string]Grant{
		"staff = viewer":              {Group: "staff", Organization: "default", Tenant: "default", Role: access.Viewer},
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

func TestWhichInvitationsASignInAccepts(t *testing.T) {
	open := []ReceivedInvitation{{Tenant: access.Tenant{ID: 1}}, {Tenant: access.Tenant{ID: 2}}}
	tests := []struct {
		name     string
		roles    tenantRoles
		isMember bool
		want     []ReceivedInvitation
	}{
		{"without any tenant, all", tenantRoles{}, false, open},
		{"as a member, none", tenantRoles{}, true, nil},
		{"with a group in the first tenant, only that", tenantRoles{{ID: 1}: access.Viewer}, false, open[:1]},
		{"with a group in the second tenant, only that", tenantRoles{{ID: 2}: access.Viewer}, false, open[1:]},
	}
	for _, test := range tests {
		if got := test.roles.takeInvitations(open, test.isMember); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v", test.name, got)
		}
		if len(test.roles) > 0 {
			t.Errorf("%s: the groups would override the invitation's role in %v", test.name, test.roles)
		}
	}
}
