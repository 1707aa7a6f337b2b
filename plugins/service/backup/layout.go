package backup

import (
	"os"
	"path"
	"slices"
	"strings"
	"time"
)

const (
	format = 1
	// top is the folder in a backup that stands for the home.
	top = "home"

	configFile, journalFile = "config.toml", "journal.db"
	// shelf is the home's folder for backups, and for the homes that they replaced. There, the keys in them are out of tools' reach.
	shelf = "backups"

	stampLayout = "20060102-150405"
)

// contents is a backup's manifest.
type contents struct {
	Format   int       `json:"format"`
	Created  time.Time `json:"created"`
	Home     string    `json:"home"`
	Platform string    `json:"platform"`
	// Outside lists what the home used that lay elsewhere.
	Outside []string `json:"outside,omitempty"`
}

func (c contents) when() string { return c.Created.Local().Format(time.DateTime) }

// The patterns below are of names from the home, or from a profile's folder, which is laid out the same.

// isPassing reports whether an entry is a cache, a lock, or true only of a running process.
func isPassing(name string) bool {
	return !matches(name, "plugins.lock skills.lock") && matches(name,
		"backups lost+found cache daemon.json *.lock .skills.busy data/*/*.db.lock data/matrix/*.lock data/datasheet data/documents data/restapi "+
			"servers/*/native workbench/*.lock workbench/xterm workbench/.cc-web-server.lease workbench/.backup-*")
}

// isDatabase reports whether a SQLite file there is one that Reef or a plugin may open at any moment.
func isDatabase(name string) bool {
	return matches(name, "journal.db workbench/app.sqlite") || isBelow(name, "data/*")
}

// mayBeLink reports whether an entry lies where Reef expects links, and follows none blindly.
func mayBeLink(name string) bool {
	return isBelow(name, "workspace workspaces/* data/* servers/*/work plugins/* workbench/environments")
}

func isBelow(name, patterns string) bool {
	for name = path.Dir(name); name != "." && name != "/"; name = path.Dir(name) {
		if matches(name, patterns) {
			return true
		}
	}
	return false
}

// matches ignores case, as the disk may.
func matches(name, patterns string) bool {
	name = strings.ToLower(name)
	if parts := strings.SplitN(name, "/", 3); len(parts) == 3 && parts[0] == "profiles" {
		name = parts[2]
	}
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // The patterns are valid.
		return matched
	})
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
