package directory

import (
	"sync"
	"time"
	_ "time/tzdata" // a person's zone must load on hosts that have no zone files
)

// zones holds a *time.Location by name. time.LoadLocation reads a file each time, and transactions ask often.
var zones sync.Map

func loadZone(name string) (*time.Location, error) {
	kept, _ := zones.Load(name)
	zone, known := kept.(*time.Location)
	if known {
		return zone, nil
	}
	zone, err := time.LoadLocation(name)
	if err == nil {
		zones.Store(name, zone)
	}
	return zone, err
}
