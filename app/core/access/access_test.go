package access_test

import (
	"slices"
	"testing"

	"millrace/app/core/access"
	"millrace/app/core/problem"
)

func TestEachRoleHasExactlyItsPermissions(t *testing.T) {
	all := []access.Permission{access.Read, access.Trigger, access.Write, access.Administer, "", "unknown"}
	for role, granted := range map[access.Role][]access.Permission{
		"":              nil,
		"owner":         nil,
		access.Viewer:   {access.Read},
		access.Operator: {access.Read, access.Trigger},
		access.Editor:   {access.Read, access.Trigger, access.Write},
		access.Admin:    {access.Read, access.Trigger, access.Write, access.Administer},
	} {
		caller := access.Caller{Role: role}
		for _, permission := range all {
			want := slices.Contains(granted, permission)
			if caller.Can(permission) != want {
				t.Errorf("%q can %q: want %v", role, permission, want)
			}
			err := caller.Require(permission)
			if want && err != nil || !want && !problem.Is(err, problem.Forbidden) {
				t.Errorf("%q requires %q: %v", role, permission, err)
			}
		}
	}
}

func TestCovers(t *testing.T) {
	for _, c := range []struct {
		role, other access.Role
		want        bool
	}{
		{access.Admin, access.Viewer, true},
		{access.Editor, access.Editor, true},
		{access.Editor, access.Admin, false},
		{access.Admin, "owner", false},
		{"owner", access.Viewer, false},
		{"owner", "owner", false},
	} {
		if got := c.role.Covers(c.other); got != c.want {
			t.Errorf("%q covers %q: got %v", c.role, c.other, got)
		}
	}
}

func TestIsAmong(t *testing.T) {
	ann := access.Caller{Name: "Ann", Email: "ann@example.com", Role: access.Operator}
	token := access.Caller{Name: "deploy", Role: access.Viewer}
	for _, c := range []struct {
		caller access.Caller
		names  []string
		want   bool
	}{
		{ann, []string{"admin", "ann@example.com"}, true},
		{ann, []string{"viewer"}, true},
		{ann, []string{"editor", "bob@example.com", "Ann"}, false},
		{ann, nil, false},
		{token, []string{""}, false},
	} {
		if got := c.caller.IsAmong(c.names); got != c.want {
			t.Errorf("%s among %q: got %v", c.caller.Name, c.names, got)
		}
	}
}

func TestPersonIsTheEmailIfThereIsOne(t *testing.T) {
	for want, caller := range map[string]access.Caller{
		"ann@example.com": {Name: "Ann's token", Email: "ann@example.com"},
		"deploy":          {Name: "deploy"},
	} {
		if got := caller.Person(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
