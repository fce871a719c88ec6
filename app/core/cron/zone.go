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
	// The last two are each server's own zone, and the rest of a system's folder is not on every server.
	if err != nil || name == "Local" || name == "localtime" || strings.HasPrefix(name, "posix") || strings.HasPrefix(name, "right/") || strings.Contains(name, "//") || strings.Contains(name, ".") {
		return nil, fmt.Errorf("there is no time zone %q; %s", value.Shorten(name, 80), zoneHint(name))
	}
	loaded.Store(name, zone)
	return zone, nil
}

func zoneHint(name string) string {
	city := "/" + strings.ToLower(strings.ReplaceAll(name[strings.LastIndex(name, "/")+1:], " ", "_"))
	nearest, ok := problem.Suggest(name, Zones).Nearest()
	if i := slices.IndexFunc(Zones, func(known string) bool { return strings.HasSuffix(strings.ToLower(known), city) }); i >= 0 {
		nearest, ok = Zones[i], true
	}
	if ok {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "give a name such as Europe/Lisbon or America/Chicago"
}
