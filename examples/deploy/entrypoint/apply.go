package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/pelletier/go-toml/v2"
	"golang.org/x/sys/unix"
)

// recordPrefix starts the comment that lists the deployment's keys. In the file itself, the list changes in one step with their values.
const recordPrefix = "# Each start of the container sets these keys again: "

func configFile(home string) string { return filepath.Join(home, "config.toml") }

// saved is the config on the volume.
type saved struct {
	text   []byte
	config table
	// deployed are the keys that the last start set. All others are the owner's.
	deployed []key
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
	for line := range strings.Lines(string(s.text)) {
		if list, found := strings.CutPrefix(line, recordPrefix); found && err == nil {
			err = json.Unmarshal([]byte(list), &s.deployed)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// apply brings the deployment's keys into the home's config, and gives the result. If the host refuses it, the file stays as it was.
func (d *deployment) apply(home string) (table, error) {
	path := configFile(home)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if _, err := host("config", "unset", "gateway.port"); err != nil { // Any edit has the host write its starter file.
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
	keys := d.merge(now.config, now.deployed)
	if reflect.DeepEqual(now.config, before.config) && reflect.DeepEqual(keys, before.deployed) {
		return now.config, nil // The file keeps its comments.
	}
	body, err := toml.Marshal(now.config)
	if err != nil {
		return nil, err
	}
	record, _ := json.Marshal(keys) // They are only strings.
	return now.config, writePrivate(path, fmt.Appendf(nil, "%s%s\n\n%s", recordPrefix, record, body))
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

// merge replaces the keys that were deployed before with those that are now, which it lists.
func (d *deployment) merge(config table, deployed []key) (keys []key) {
	for _, k := range deployed {
		k.take(config)
	}
	hosts, anyHost := dotted("gateway.allowed_hosts"), []any{"*"}
	if reflect.DeepEqual(hosts.in(config), anyHost) {
		hosts.take(config)
	}
	for _, k := range leaves(nil, d.config) {
		value := k.in(d.config)
		if _, empty := value.(table); !empty {
			keys = append(keys, k)
		} else if k.in(config) != nil {
			continue
		}
		k.set(config, value)
	}
	// The last two aren't listed, so that what the owner adds to them lasts.
	if d.lan && hosts.in(config) == nil {
		hosts.set(config, anyHost)
	}
	addWorkFolders(config)
	return keys
}

// addWorkFolders makes roots of the folders in which Spritz starts conversations.
func addWorkFolders(config table) {
	allowed := dotted("autonomy.allowed_roots")
	roots, isList := allowed.in(config).([]any)
	if !isList && allowed.in(config) != nil {
		return // The host will say what is wrong with it.
	}
	for _, name := range []string{"REEF_WORK_DIR", "SPRITZ_REPO_DIR", "SPRITZ_CONVERSATION_DEFAULT_CWD"} {
		if dir := os.Getenv(name); unix.Access(dir, unix.W_OK) == nil && !slices.Contains(roots, any(dir)) {
			roots = append(roots, dir)
			allowed.set(config, roots)
		}
	}
}

// validate gives the host's errors. The daemon logs the lesser findings itself.
func validate(path string) error {
	out, err := host("config", "validate", "--json")
	var findings []struct{ Severity, Message string }
	if err == nil || json.Unmarshal(out, &findings) != nil {
		return err
	}
	var problems []error
	for _, finding := range findings {
		if finding.Severity == "error" {
			// The place is in a file that is about to be put back.
			if rest, placed := strings.CutPrefix(finding.Message, path); placed {
				finding.Message = strings.TrimLeft(rest, ":0123456789 ")
			}
			problems = append(problems, errors.New(finding.Message))
		}
	}
	return fmt.Errorf("the config is refused: %w", errors.Join(problems...))
}

func host(args ...string) ([]byte, error) {
	var said strings.Builder
	cmd := exec.Command("host", args...)
	cmd.Stderr = &said
	out, err := cmd.Output()
	message := strings.TrimSpace(said.String())
	if err != nil {
		return out, fmt.Errorf("host %s %s: %w: %s", args[0], args[1], err, message)
	}
	if message != "" {
		log.Print(message)
	}
	return out, nil
}

func writePrivate(path string, content []byte) error {
	return renameio.WriteFile(path, content, 0o600, renameio.WithStaticPermissions(0o600), renameio.WithTempDir(filepath.Dir(path)))
}
