package backup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reef/reef/plugins/internal/dbformat"
)

const (
	format = 1
	// top is the folder in a backup that stands for the home.
	top = "home"

	configFile, journalFile = "config.toml", "journal.db"
	memoryFile              = "data/sqlite/memory.db"
	// damagedSuffix and a stamp end the name of a database that a repair has replaced.
	damagedSuffix = ".damaged-"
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

// isKeptDamaged reports whether a file is a damaged database, or a log of one, that has been set aside.
func isKeptDamaged(name string) bool { return strings.Contains(path.Base(name), damagedSuffix) }

// database is a kind of SQLite file that Reef or a bundled plugin keeps.
type database struct {
	pattern string
	// format is the latest that this Reef reads, or 0 where that is for another to check.
	format int
	// tables says what the main ones hold, for a repair's report.
	tables map[string]string
}

var ownDatabases = []database{
	{pattern: journalFile, tables: map[string]string{
		"messages":      "what was said in conversations",
		"conversations": "their summaries",
		"facts":         "jobs, paired clients, remembered approvals and channels' places in their chats; see whether `host cron list` lacks a job",
		"inbox":         "messages that were taken in; one that was unanswered stays so",
		"outbox":        "replies; one that was unsent stays so",
		"audit":         "the audit log",
		"actions":       "the last hour's actions, which autonomy.max_actions_per_hour counts",
		"spend":         "the spend by model and conversation",
		"daily_spend":   "the days' totals, which are added up anew from the table spend; if that has lost rows too, the spending limits count too little",
	}},
	{pattern: memoryFile, format: dbformat.Memory, tables: map[string]string{
		"entries": "memories", "vectors": "embeddings, which are made anew", "cells": "the index of embeddings, which is made anew",
	}},
	{pattern: "data/matrix/*.db", format: dbformat.Matrix, tables: map[string]string{
		"crypto_account": "the bot's own keys, so give the channel a new device",
	}},
	{pattern: "workbench/app.sqlite", format: dbformat.Workbench, tables: map[string]string{
		"users":      "accounts; the first to sign in may become the installer, so sign in before anyone else",
		"vault_keys": "the keys of stored tokens, so enter those again",
	}},
	{pattern: "data/whatsapp/*.db"},
	{pattern: "data/datasheet/*.db"},
}

// kindOf takes the name of one of ownDatabases.
func kindOf(name string) database {
	return ownDatabases[slices.IndexFunc(ownDatabases, func(kind database) bool { return matches(name, kind.pattern) })]
}

// glob lists the names in a home, and in its profiles, that match a pattern.
func glob(home, pattern string) []string {
	own, _ := fs.Glob(os.DirFS(home), pattern) // The patterns are valid.
	profiles, _ := fs.Glob(os.DirFS(home), "profiles/*/"+pattern)
	return append(own, profiles...)
}

// checkIsHome refuses a folder that has files in it and isn't Reef's. Many programs have a config.toml, so that alone proves nothing.
func checkIsHome(dir string) error {
	has := func(name string) bool { return exists(filepath.Join(dir, name)) }
	if has(journalFile) || has(path.Join(shelf, staging)) || has(configFile) && (has(".secret_key") || has("workspace/AGENTS.md")) {
		return nil
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if name := entry.Name(); !isPassing(name) && !matches(name, "config.toml logs estop-state.json") && (name != "workspace" || !has(configFile)) {
			return fmt.Errorf("%s holds %s, and is no home of Reef's, so nothing was restored; name a home, or a new or empty folder", dir, name)
		}
	}
	return err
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
