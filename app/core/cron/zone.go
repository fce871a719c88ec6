package cron

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // A slim image has no zones of its own.

	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// zoneNames holds UTC and the names in zone.tab of the IANA time zone database, which is in the public domain.
//
//go:embed zones.txt
var zoneNames string

// Zones lists the names to choose from. Older ones, such as US/Eastern, work too.
var Zones = strings.Fields(zoneNames)

// loaded lets thousands of schedules share a zone's table.
var loaded sync.Map

// LoadZone finds a time zone by its IANA name.
func LoadZone(name string) (*time.Location, error) {
	name = strings.TrimSpace(name)
	if i := slices.IndexFunc(Zones, func(known string) bool { return strings.EqualFold(known, name) }); i >= 0 {
		name = Zones[i]
	}
	if zone, ok := loaded.Load(name); ok {
		return zone.(*time.Location), nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || dependsOnServer(name) {
		return nil, fmt.Errorf("there is no time zone %q; %s", value.Shorten(name, 80), zoneHint(name))
	}
	loaded.Store(name, zone)
	return zone, nil
}

// dependsOnServer reports whether a name may mean different things on two servers: it names the server's own zone,
// or a file in its folder of zones that not every server has.
func dependsOnServer(name string) bool {
	return name == "Local" || name == "localtime" ||
		strings.HasPrefix(name, "posix") || strings.HasPrefix(name, "right/") ||
		strings.Contains(name, "//") || strings.Contains(name, ".")
}

// zoneHint suggests the zone of the same city, or else one that is spelt alike.
func zoneHint(name string) string {
	city := name[strings.LastIndex(name, "/")+1:]
	suffix := "/" + strings.ToLower(strings.ReplaceAll(city, " ", "_"))
	for _, known := range Zones {
		if strings.HasSuffix(strings.ToLower(known), suffix) {
			return fmt.Sprintf("did you mean %q?", known)
		}
	}
	if nearest, ok := problem.Suggest(name, Zones).Nearest(); ok {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "give a name such as Europe/Lisbon or America/Chicago"
}
