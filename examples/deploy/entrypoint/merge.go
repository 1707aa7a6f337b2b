package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// These start the comments that hold the record. In the file itself, it changes in one step with the values.
const (
	deployedPrefix = "# Each start of the container sets these keys again: "
	addedPrefix    = "# It has added these to lists: "
)

// record is what a start put in the config. All else is the owner's.
type record struct {
	deployed []key
	// added are items of lists, to which the owner may add too.
	added map[string][]string
}

func readRecord(text string) (r record, err error) {
	for line := range strings.Lines(text) {
		if value, found := strings.CutPrefix(line, deployedPrefix); found {
			err = errors.Join(err, json.Unmarshal([]byte(value), &r.deployed))
		} else if value, found := strings.CutPrefix(line, addedPrefix); found {
			err = errors.Join(err, json.Unmarshal([]byte(value), &r.added))
		}
	}
	return r, err
}

func (r record) String() string {
	deployed, _ := json.Marshal(r.deployed) // They are only strings.
	added, _ := json.Marshal(r.added)
	return fmt.Sprintf("%s%s\n%s%s\n", deployedPrefix, deployed, addedPrefix, added)
}

func (r record) undo(config table) {
	for _, k := range r.deployed {
		k.take(config)
	}
	for name, items := range r.added {
		added := func(item any) bool { return slices.ContainsFunc(items, func(text string) bool { return item == text }) }
		list, isList := dotted(name).in(config).([]any)
		if list = slices.DeleteFunc(list, added); len(list) > 0 {
			dotted(name).set(config, list)
		} else if isList {
			dotted(name).take(config)
		}
	}
}

func (r record) add(config table, name, item string) {
	value := dotted(name).in(config)
	if list, isList := value.([]any); (isList || value == nil) && !slices.Contains(list, any(item)) { // The host refuses what is no list.
		dotted(name).set(config, append(slices.Clip(list), item))
		r.added[name] = append(r.added[name], item)
	}
}

// merge replaces what the last start put in the config.
func (d *deployment) merge(config table, last record) record {
	last.undo(config)
	made := record{added: map[string][]string{}}
	for _, k := range leaves(nil, d.config) {
		value := k.in(d.config)
		if _, empty := value.(table); !empty {
			made.deployed = append(made.deployed, k)
		} else if k.in(config) != nil {
			continue
		}
		k.set(config, value)
	}
	if hosts := "gateway.allowed_hosts"; d.lan && dotted(hosts).in(config) == nil {
		made.add(config, hosts, "*")
	}
	// Spritz starts conversations in these.
	for _, name := range []string{"REEF_WORK_DIR", "SPRITZ_REPO_DIR", "SPRITZ_CONVERSATION_DEFAULT_CWD"} {
		if dir := os.Getenv(name); unix.Access(dir, unix.W_OK) == nil {
			made.add(config, "autonomy.allowed_roots", dir)
		}
	}
	return made
}
