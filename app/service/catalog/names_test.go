package catalog

import (
	"strings"
	"testing"

	"millrace/app/core/field"
	"millrace/app/core/resource"
)

func TestFreeName(t *testing.T) {
	longest := strings.Repeat("a", 63)
	known := field.Catalog{
		resource.KindWorkflow:                    {"payout", "payout-2", longest},
		resource.KindWorkflow + field.OtherNames: {"alias"},
		resource.KindAgent:                       {"helper"},
	}
	for name, want := range map[string]string{
		"helper": "helper",
		"payout": "payout-3",
		"alias":  "alias-2",
		longest:  longest[:56] + "-2",
	} {
		if got := FreeName(known, resource.KindWorkflow, name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
