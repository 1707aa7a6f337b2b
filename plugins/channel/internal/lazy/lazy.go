// Package lazy keeps work out of the start of a program that links several channels, and uses one.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles a pattern at its first use.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
