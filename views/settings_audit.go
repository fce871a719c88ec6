package views

import (
	"fmt"
	"strings"

	"millrace/app/core/paging"
	"millrace/app/service/audit"
)

// Audit is the page of the audit log.
type Audit struct {
	Settings
	Lines paging.Page[audit.Line]
	// Backwards is set if the time filter ends before it begins.
	Backwards bool
}

func (a Audit) filters() []filter {
	areas := []Option{{Label: "Any action"}}
	for _, area := range audit.Areas {
		areas = append(areas, Option{Value: area, Label: capitalize(area)})
	}
	return []filter{newFilter(a.Frame, "action", "Action", areas), timeFilter(a.Frame, "Time")}
}

// exportURL returns the address of a CSV file with all the lines that match the filters.
func (a Audit) exportURL() string {
	_, query, _ := strings.Cut(a.URLWith("cursor", ""), "?")
	return fmt.Sprintf("%s/export?tenant=%d&%s", auditURL, a.Caller.Tenant.ID, query)
}
