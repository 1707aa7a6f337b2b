package web

import (
	"time"
	_ "time/tzdata" // A small system may have no zone files.

	"github.com/reef/reef/sdk"
)

// Zone is the one in which a call's times are shown.
func Zone(call *sdk.Call) *time.Location {
	if zone, err := time.LoadLocation(call.Timezone); err == nil && call.Timezone != "" {
		return zone
	}
	return time.Local
}
