package agent

import (
	"testing"

	"millrace/app/core/resource"
)

func TestEveryProbeableKindHasAProbe(t *testing.T) {
	for _, kind := range resource.Kinds {
		if hasProbe := probes[kind.Name] != nil; hasProbe != kind.Probeable {
			t.Errorf("%s must both be Probeable and have an entry in probes, or neither", kind.Name)
		}
	}
}
