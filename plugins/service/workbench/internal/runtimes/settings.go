package runtimes

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// These are where a project can give a runtime allow rules, hooks, servers or variables. All count for each, since some read another's.
const (
	settingsFolders = ".agent .agents _agent _agents .claude .codex .cursor .gemini .grok .kimi .kimi-code .omp .opencode .pi .qwen .windsurf"
	// Grok runs .envrc. Bun, which runs Oh My Pi, reads bunfig.toml and the kin of .env.
	settingsFiles = `.mcp.json mcp.json .vscode/mcp.json opencode.json opencode.jsonc ssh.json .ssh.json
		lsp.json lsp.yaml lsp.yml .lsp.json .lsp.yaml .lsp.yml dap.json dap.yaml dap.yml .dap.json .dap.yaml .dap.yml
		.envrc bunfig.toml .env .env.local .env.development .env.development.local .env.production .env.production.local .env.test .env.test.local`
	// checkouts is where, in its folder, a runtime keeps copies of the project to work in.
	checkouts = "worktrees"
)

// The most that is read of a place's settings.
const maxSettingsEntries, maxSettingsBytes = 50_000, 512 << 20

// settingsAround finds those in a folder and above it, and sums up their content. The ones in the home are the user's own.
func settingsAround(place bench.Place, dir string) (found []string, digest string, err error) {
	base, err := bench.BaseOnHost(place)
	if err != nil {
		return nil, "", err
	}
	root, err := os.OpenRoot(base)
	if err != nil {
		return nil, "", err
	}
	defer root.Close()
	sum := &summer{Hash: sha256.New(), root: root, base: place.Base()}
	folders := strings.Fields(settingsFolders)
	for ; dir != ""; dir = parent(dir) {
		below, inside := sum.within(dir)
		if !inside || dir == place.Home() {
			break
		}
		for _, name := range slices.Concat(folders, strings.Fields(settingsFiles)) {
			path := filepath.Join(below, name)
			info, err := root.Lstat(path)
			if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || err == nil && info.IsDir() && !slices.Contains(folders, name) {
				continue // A folder named .env is a virtualenv.
			}
			found = append(found, filepath.Join(dir, name))
			if sum.add(path, checkouts); sum.full() {
				return nil, "", bench.Refuse(http.StatusConflict, "settings_too_large",
					"the settings up to %s are too large to check: they have over %d files or %d MiB, or a loop of links; move some out",
					filepath.Join(dir, name), maxSettingsEntries, maxSettingsBytes>>20)
			}
		}
	}
	return found, hex.EncodeToString(sum.Sum(nil)), nil
}

func parent(dir string) string {
	if up := filepath.Dir(dir); up != dir {
		return up
	}
	return ""
}

// summer hashes the names and the content of files. What it can't read, a runtime can't either, unless a link leads out of the place.
type summer struct {
	hash.Hash
	root *os.Root
	// base is the root as the place's programs know it.
	base           string
	entries, bytes int64
}

func (s *summer) full() bool { return s.entries > maxSettingsEntries || s.bytes > maxSettingsBytes }

func (s *summer) within(path string) (below string, inside bool) {
	below, err := filepath.Rel(s.base, path)
	return below, err == nil && filepath.IsLocal(below)
}

// add takes a file, or all that a folder holds but its entry named skip.
func (s *summer) add(name, skip string) {
	if s.entries++; s.full() {
		return
	}
	target, _ := s.root.Readlink(name)
	_, _ = fmt.Fprintf(s, "%q %q %q\n", s.root.Name(), name, target)
	switch info, err := s.root.Stat(name); {
	case err != nil:
		s.follow(name, skip)
	case info.IsDir():
		entries, _ := fs.ReadDir(s.root.FS(), filepath.ToSlash(name))
		for _, entry := range entries {
			if entry.Name() != skip {
				s.add(filepath.Join(name, entry.Name()), "")
			}
		}
	case info.Mode().IsRegular():
		s.addContent(name)
	}
}

// follow goes through the first link on the way to a name, since a root follows none that is absolute.
func (s *summer) follow(name, skip string) {
	parts := strings.Split(name, string(filepath.Separator))
	for i := range parts {
		link := filepath.Join(parts[:i+1]...)
		target, err := s.root.Readlink(link)
		if err != nil {
			continue
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(s.base, filepath.Dir(link), target)
		}
		_, _ = fmt.Fprintf(s, "%q\n", target)
		if below, inside := s.within(target); inside {
			s.add(filepath.Join(below, filepath.Join(parts[i+1:]...)), skip)
		}
		return
	}
}

func (s *summer) addContent(name string) {
	file, err := s.root.Open(name)
	if err != nil {
		return
	}
	defer file.Close()
	content := sha256.New()
	n, err := io.Copy(content, io.LimitReader(file, maxSettingsBytes+1-s.bytes))
	s.bytes += n
	_, _ = fmt.Fprintf(s, "%x %v\n", content.Sum(nil), err)
}
