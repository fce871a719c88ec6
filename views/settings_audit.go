package views

import (
	"fmt"
	"strings"

	"millrace/app/core/paging"
	"millrace/app/service/audit"
)

// Audit is the audit log.
type Audit struct {
	Settings
	Lines paging.Page[audit.Line]
	// Backwards is set if the time filter ends before it begins.
	Backwards bool
}

func (a Audit) filters() []filter {
	areas := []Option{{"", "Any action"}}
	for _, area := range audit.Areas {
		areas = append(areas, Option{area, capital(area)})
	}
	return []filter{{"action", "Action", a.URL.Query().Get("action"), areas}, timeFilter("Time", a.URL.Query())}
}

func (a Audit) exportURL() string {
	_, query, _ := strings.Cut(a.With("cursor", ""), "?")
	return fmt.Sprintf("%s/export?tenant=%d&%s", auditURL, a.Caller.Tenant.ID, query)
}
