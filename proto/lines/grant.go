package lines

import (
	"cmp"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
)

// NewGrant gives a module what its manifest asks for, apart from its folders and what [GrantHosts] adds.
func NewGrant(m *manifest.Manifest, module []string, cacheDir string) *reefv1.WasmGrant {
	return &reefv1.WasmGrant{
		Module:      module,
		Kind:        string(m.Kind),
		CacheDir:    cacheDir,
		Roots:       string(m.Permissions.Roots),
		MemoryMb:    uint32(cmp.Or(m.Permissions.MemoryMB, manifest.DefaultMemoryMB)),
		HostMethods: m.Permissions.Host,
	}
}

// GrantHosts adds the hosts that the module may reach with these settings, and the secrets that it may send to each.
func GrantHosts(grant *reefv1.WasmGrant, m *manifest.Manifest, settings map[string]any) {
	grant.Hosts = m.ResolveHosts(m.Permissions.Hosts, settings)
	for _, secret := range m.Permissions.Secrets {
		value, _ := settings[secret.Name].(string)
		grant.Secrets = append(grant.Secrets, &reefv1.WasmSecret{Name: secret.Name, Value: value, Hosts: m.ResolveHosts(secret.Hosts, settings)})
	}
}
