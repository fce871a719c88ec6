package views

import (
	"strings"
	"time"
)

func (o Overview) pollNotice() *Notice {
	switch p := o.Poll; {
	case p.Error == "":
		return nil
	case p.Failures == 0:
		return &Notice{Tone: Warning, Text: p.Error}
	default:
		return &Notice{Tone: Bad, Text: "The last " + strings.TrimPrefix(Count(p.Failures, "poll"), "1 ") + " failed, so it waits longer between tries. What is new when it works again will get its run.\n" + capital(p.Error)}
	}
}

// interval follows the word "every".
func interval(d time.Duration) string {
	for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute, time.Second} {
		if name := []string{"day", "hour", "minute", "second"}[i]; d == unit {
			return name
		} else if d%unit == 0 {
			return Count(int(d/unit), name)
		}
	}
	return duration(d)
}
