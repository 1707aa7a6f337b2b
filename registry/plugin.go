package registry

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/system"
)

const maxManifestSize = 1 << 20

// These are the owner's reasons why a plugin isn't used. Any other means that it is broken.
var (
	ErrDisabled   = errors.New("it is disabled")
	ErrUnapproved = errors.New("it asks for what it hasn't been granted")
)

// Plugin is a plugin folder. It is shared, and must not be changed.
type Plugin struct {
	manifest.Manifest
	Dir     string
	Bundled bool
	// Source is where it came from, and Signer the key that signed it, if any.
	Source, Signer string
	// Record is nil if the owner has decided nothing about it.
	Record *Record
	// Linked says that Dir is a link, which may lead out of its registry directory.
	Linked bool
	// Staged says that it is only a candidate, which may be compiled and not run.
	Staged bool
	// Driver and Board are set in a copy that [Plugin.ForBoard] made.
	Driver *Plugin
	Board  manifest.Peripheral
	// Offered is set in a dynamic plugin's copy that serves a client's servers. It is their JSON.
	Offered string
	// Err is why the plugin can't be used, or nil.
	Err error

	// asks is what Asks returns, where the cache knew it.
	asks []string
	// program is its file as it was found, unless it is installed, and so never changes.
	program identity
}

// Program is the path of the plugin's executable or module.
func (p *Plugin) Program() string {
	path := filepath.Join(p.Dir, filepath.FromSlash(p.Exec[0]))
	if p.Runtime == manifest.Process {
		return system.Program(path)
	}
	return path
}

func load(dir string, bundled bool) *Plugin {
	p := &Plugin{Dir: dir, Bundled: bundled}
	if p.Err = p.read(); p.Err == nil {
		p.Err = p.validate()
	}
	if p.Name == "" {
		p.Name = filepath.Base(dir)
	}
	return p
}

func (p *Plugin) read() error {
	path := filepath.Join(p.Dir, manifest.FileName)
	switch info, err := os.Stat(path); {
	case err != nil:
		return fmt.Errorf("it has no readable %s", manifest.FileName)
	case !info.Mode().IsRegular() || info.Size() > maxManifestSize:
		return fmt.Errorf("%s must be a file of at most 1 MiB", manifest.FileName)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return err
	}
	err = toml.Unmarshal(data, &p.Manifest)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return fmt.Errorf("%s line %d: %w", manifest.FileName, line, err)
	}
	return err
}
