//go:build !linux

package supervisor

// watchLimits watches nothing, because only a sandbox has limits, and only Linux has a sandbox.
func watchLimits(Spec) <-chan Limit { return nil }

func exceededAtExit(Spec) Limit { return "" }
