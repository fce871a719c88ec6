package views

import "cmp"

// organizationField starts with the reader's own organization.
func (s Settings) organizationField() Field {
	f := s.requiredField("organization", "Organization", "text", "Another name creates a new organization.")
	f.Value = cmp.Or(f.Value, s.Caller.Tenant.Organization)
	return f
}

func (s Settings) tenantNameField() Field {
	help := "Such as staging or finance. It is part of each webhook's address, and can't be changed."
	return s.requiredField("name", "Name", "text", help)
}
