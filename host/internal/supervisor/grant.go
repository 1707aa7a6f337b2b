package supervisor

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/reef/reef/host/internal/sandbox"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/registry"
)

// launch is a plugin's permissions, turned into what its process gets.
type launch struct {
	argv, env []string
	// proxy is the part of env that names its proxy.
	proxy    []string
	dir      string
	grant    *sandbox.Grant
	request  *reefv1.ConfigureRequest
	patience time.Duration
}

func (s *Supervisor) plan(in *instance, access *Access) (*launch, error) {
	p := in.plugin
	l := &launch{
		argv:     append([]string{p.Program()}, p.Exec[1:]...),
		dir:      p.Dir,
		patience: s.opts.Timing.Start,
		request:  &reefv1.ConfigureRequest{HostSocket: access.Socket},
		grant: &sandbox.Grant{
			// Interpreters, shared libraries and time zones.
			Read:    []string{p.Dir, p.Program(), "/usr", "/bin", "/lib", "/lib64", "/nix/store", "/etc/ld.so.cache", "/etc/localtime", "/dev/urandom"},
			Write:   []string{os.DevNull},
			Sockets: []string{access.Socket},
		},
	}
	if p.Bundled { // With one thread to schedule, Go starts and answers faster. A plugin lifts the limit when it has work for more.
		l.env = append(l.env, "GOMAXPROCS=1")
	}
	if p.Runtime == manifest.WASM {
		if err := s.planRunner(l, p); err != nil {
			return nil, err
		}
	}
	if p.Staged {
		return l, nil
	}
	if err := p.Verify(false); err != nil {
		return nil, err
	}
	l.allow(p.Permissions.Roots, in.roots...)
	l.allowHardware(p, in.hardware)
	if p.Bundled && p.Kind == manifest.Memory {
		l.request.Site = s.opts.Site()
	}
	if p.Permissions.Workspace { // The kernel grants a file by its inode, so a grant of MEMORY.md alone would end with an editor's first save.
		l.allow(manifest.Write, l.request.GetSite().GetWorkspace())
	}
	if p.Permissions.Data {
		l.request.DataDir = filepath.Join(cmp.Or(s.opts.State, s.opts.Home), "data", p.Name)
		if err := l.allowOwn(l.request.GetDataDir()); err != nil {
			return nil, err
		}
	}
	return l, s.planSettings(l, p)
}

// planSettings adds the settings, and the permissions that follow them.
func (s *Supervisor) planSettings(l *launch, p *registry.Plugin) (err error) {
	if l.request.Config, err = s.opts.Settings(p); err != nil {
		return err
	}
	var settings map[string]any
	decoder := json.NewDecoder(strings.NewReader(l.request.GetConfig()))
	if decoder.UseNumber(); len(p.Permissions.Folders) > 0 || p.Runtime == manifest.WASM {
		if err := decoder.Decode(&settings); err != nil {
			return err
		}
	}
	var folders []*reefv1.WasmFolder
	for _, folder := range p.Permissions.Folders {
		path := folder.Path
		if key, follows := manifest.SettingIn(path); follows {
			if path, _ = settings[key].(string); path == "" {
				continue
			}
		}
		if folder.OfFile {
			path = filepath.Dir(path)
		}
		if path, err = s.opts.Folder(path); err != nil {
			return err
		}
		l.allow(folder.Access, path)
		folders = append(folders, &reefv1.WasmFolder{Name: folder.Path, Path: path, Write: folder.Access == manifest.Write})
	}
	if p.Runtime == manifest.WASM {
		l.request.Wasm.Folders = folders
		return l.grantModule(p, settings, s.opts.Proxy(p))
	}
	l.request.Folders = map[string]string{}
	for _, folder := range folders {
		l.request.Folders[folder.GetName()] = folder.GetPath()
	}
	if p.Permissions.Network {
		l.allowNetwork(s.opts.Proxy(p))
	}
	return nil
}

func (l *launch) allow(access manifest.Access, paths ...string) {
	if access == manifest.Write {
		l.grant.Write = append(l.grant.Write, paths...)
	} else {
		l.grant.Read = append(l.grant.Read, paths...)
	}
}

func (l *launch) allowOwn(dir string) error {
	l.allow(manifest.Write, dir)
	return os.MkdirAll(dir, 0o700)
}

// allowNetwork passes on all that a plugin ever sees of the host's environment: how to get out, and whom to trust.
func (l *launch) allowNetwork(proxy []string) {
	l.grant.Network, l.proxy, l.env = true, proxy, append(l.env, proxy...)
	l.allow(manifest.Read, "/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/ssl/certs", "/etc/ssl/cert.pem",
		"/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/ca-certificates", "/run/systemd/resolve", "/run/NetworkManager")
	l.allow(manifest.Read, append(filepath.SplitList(os.Getenv("SSL_CERT_DIR")), os.Getenv("SSL_CERT_FILE"))...)
	for _, name := range []string{"SSL_CERT_FILE", "SSL_CERT_DIR"} {
		if value, ok := os.LookupEnv(name); ok {
			l.env = append(l.env, name+"="+value)
		}
	}
}
