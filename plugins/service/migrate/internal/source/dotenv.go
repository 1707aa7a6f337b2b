package source

import (
	"regexp"
	"strings"
)

// Dotenv reads as Node's library does. Go's libraries expand a dollar sign, which would spoil a password.
func Dotenv(text string) map[string]string {
	assignment := regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(?:'([^']*)'|"([^"]*)"|([^#\r\n]*))`)
	values := map[string]string{}
	for _, match := range assignment.FindAllStringSubmatch(text, -1) {
		values[match[1]] = match[2] + strings.ReplaceAll(match[3], `\n`, "\n") + strings.TrimSpace(match[4])
	}
	return values
}
