package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/pelletier/go-toml/v2"
)

func configFile(home string) string { return filepath.Join(home, "config.toml") }

// saved is the config on the volume.
type saved struct {
	text   []byte
	config table
	record
}

func load(path string) (*saved, error) {
	raw, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	s := &saved{}
	if s.text, err = readText(bytes.NewReader(raw)); err == nil {
		s.config, err = parseTOML(s.text)
	}
	if err == nil {
		s.record, err = readRecord(string(s.text))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// applyOrReplace starts over from a broken file only when told to, since the owner's limits would go with it.
func (d *deployment) applyOrReplace(home string) (table, error) {
	replace, err := switchedOn("REPLACE_BROKEN_CONFIG", false)
	if err != nil {
		return nil, err
	}
	path := configFile(home)
	config, err := d.apply(home)
	if err == nil || validate(path) == nil {
		return config, err
	} else if !replace {
		return nil, fmt.Errorf("%w\nIf the fault is in %s, correct it, or set REEF_REPLACE_BROKEN_CONFIG=true to move it aside", err, path)
	}
	aside := path + ".broken"
	if err := os.Rename(path, aside); err != nil {
		return nil, err
	}
	if config, err = d.apply(home); err != nil {
		return nil, errors.Join(err, os.Rename(aside, path))
	}
	log.Printf("The broken config is now %s, and none of the owner's settings in it are in force", aside)
	return config, nil
}

// apply brings the deployment's keys into the home's config, and gives the result. If the host refuses it, the file stays as it was.
func (d *deployment) apply(home string) (table, error) {
	path := configFile(home)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := writeStarter(home); err != nil {
			return nil, err
		}
	}
	before, err := load(path)
	if err != nil {
		return nil, err
	}
	config, err := d.update(path, before)
	if err == nil {
		err = validate(path)
	}
	if err != nil {
		return nil, errors.Join(err, writePrivate(path, before.text))
	}
	return config, nil
}

func (d *deployment) update(path string, before *saved) (table, error) {
	if err := d.switchProviders(before); err != nil {
		return nil, err
	}
	now, err := load(path)
	if err != nil {
		return nil, err
	}
	made := d.merge(now.config, now.record)
	if err := restoreStarter(now.config, now.deployed); err != nil {
		return nil, err
	}
	if reflect.DeepEqual(now.config, before.config) && made.String() == before.String() {
		return now.config, nil // The file keeps its comments.
	}
	body, err := toml.Marshal(now.config)
	if err != nil {
		return nil, err
	}
	return now.config, writePrivate(path, fmt.Appendf(nil, "%s\n%s", made, body))
}

// restoreStarter gives each key that is gone the value that it has in a new home.
func restoreStarter(config table, deployed []key) error {
	gone := slices.DeleteFunc(slices.Clone(deployed), func(k key) bool { return k.in(config) != nil })
	if len(gone) == 0 {
		return nil
	}
	starter, err := readStarter()
	for _, k := range gone {
		if value := k.in(starter); value != nil {
			k.set(config, value)
		}
	}
	return err
}

// switchProviders leaves a change of provider to the host, which removes the old one's API key so that the new one isn't sent it.
func (d *deployment) switchProviders(before *saved) error {
	for _, k := range slices.Concat(leaves(nil, d.config), before.deployed) {
		name, old, wanted := k[len(k)-1], k.in(before.config), k.in(d.config)
		if !strings.HasSuffix(name, "provider") || old == nil || reflect.DeepEqual(old, wanted) {
			continue
		}
		args := []string{"config", "unset", k.quoted()}
		if wanted != nil {
			args = []string{"config", "set", k.quoted(), fmt.Sprint(wanted)}
		}
		if _, err := host(args...); err != nil {
			return err
		}
	}
	return nil
}

func (k key) quoted() string {
	parts := slices.Clone(k)
	for i, part := range parts {
		if strings.Trim(part, "abcdefghijklmnopqrstuvwxyz_") != "" {
			parts[i] = strconv.Quote(part)
		}
	}
	return parts.String()
}

func writePrivate(path string, content []byte) error {
	return renameio.WriteFile(path, content, 0o600, renameio.WithStaticPermissions(0o600), renameio.WithTempDir(filepath.Dir(path)))
}
