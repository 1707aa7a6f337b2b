package domain

import "github.com/reef/reef/proto/dial"

// IsPrivate reports whether a host from [Of] is, by its name alone, not on the public internet.
func IsPrivate(host string) bool { return dial.IsLocal(host) }
