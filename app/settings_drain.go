package app

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

const (
	// defaultDrainTimeout fits within the 30 s that most supervisors allow between SIGTERM and SIGKILL.
	defaultDrainTimeout = 20 * time.Second
	maxDrainTimeout     = 7 * 24 * time.Hour
)

// DrainTimeout is how long a server that is stopping lets its attempts go on. Zero stands for the default.
type DrainTimeout time.Duration

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *DrainTimeout) UnmarshalText(text []byte) error {
	timeout, err := time.ParseDuration(strings.ToLower(strings.TrimSpace(string(text))))
	if err != nil || timeout <= 0 || timeout > maxDrainTimeout {
		return fmt.Errorf("%q is no time above zero and up to a week. Write it with its unit, as 90s, 15m or 2h", text)
	}
	*d = DrainTimeout(timeout)
	return nil
}

// Duration returns the timeout, or the default if none is set.
func (d DrainTimeout) Duration() time.Duration {
	return cmp.Or(time.Duration(d), defaultDrainTimeout)
}
