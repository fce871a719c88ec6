package app

import (
	"math"
	"strings"
	"testing"
)

func TestTheMemoryBudgetFitsItsContainer(t *testing.T) {
	const mb = 1 << 20
	for _, c := range []struct {
		setting                      string
		container, budget, softLimit int
	}{
		{"", math.MaxInt, 512 * mb, 768 * mb},
		{"", 4000 * mb, 512 * mb, 768 * mb},
		{"", 400 * mb, 200 * mb, 360 * mb},
		{"64MiB", math.MaxInt, 64 * mb, 320 * mb},
		{" 2 GiB ", 4000 * mb, 2048 * mb, 3072 * mb},
	} {
		var size MemorySize
		err := size.UnmarshalText([]byte(c.setting))
		if err != nil || size.budget(c.container) != c.budget || size.softLimit(c.container) != c.softLimit {
			t.Errorf("%+v: got %d, %d and %v", c, size.budget(c.container), size.softLimit(c.container), err)
		}
	}
	for _, setting := range []string{"512", "0", "-1GiB", "lots", "15EiB"} {
		var size MemorySize
		if err := size.UnmarshalText([]byte(setting)); err == nil || !strings.Contains(err.Error(), "512MiB") {
			t.Errorf("%q: got %v", setting, err)
		}
	}
}
