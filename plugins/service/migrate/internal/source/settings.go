package source

import (
	"regexp"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
)

// Literal keeps Reef from reading a variable in a text whose product didn't.
func Literal(text string) string {
	if !strings.Contains(text, "${") {
		return text
	}
	return regexp.MustCompile(`\$\{[A-Za-z_]\w*\}`).ReplaceAllString(text, "$$$0")
}

// MapText replaces, in place, each string of a decoded document.
func MapText(value any, replace func(string) any) any {
	switch v := value.(type) {
	case string:
		return replace(v)
	case []any:
		for i, item := range v {
			v[i] = MapText(item, replace)
		}
	case map[string]any:
		for name, item := range v {
			v[name] = MapText(item, replace)
		}
	}
	return value
}

// SoleOwner gives the identity of the one person whom a channel admits, if it is by id. They had all of the agent's rights.
func SoleOwner(channel string, senders []string) []string {
	if ids, others := SenderIDs(channel, senders); len(ids) == 1 && len(others) == 0 {
		return []string{channel + ":" + ids[0]}
	}
	return nil
}

// Rename gives a workspace's file the name that Reef looks for. One that had that name is moved aside.
func Rename(agent *plan.Agent, from, to string) {
	i := slices.IndexFunc(agent.Files, func(f plan.File) bool { return f.Path == from })
	if i < 0 || from == to {
		return
	}
	Rename(agent, to, to+".old")
	agent.Files[i].Path = to
}

// IsSubscription reports whether a key is the token of a Claude subscription, which is a sign-in too.
func IsSubscription(key string) bool { return strings.HasPrefix(key, "sk-ant-oat") }

// SignInReason is why a token from signing in is left out.
const SignInReason = "it was issued to another program; store an API key with `host auth paste-token`"
