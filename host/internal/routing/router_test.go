package routing

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/registry"
)

const acmeManifest = `
name = "acme"
kind = "provider"
version = "1"
protocol = 1
runtime = "process"
exec = ["run"]

[[presets]]
id = "acme"
url = "https://acme.invalid"
key_env = ["ACME_KEY"]
options = [{ name = "signing", env = ["ACME_SIGNING"], secret = true }]

[[presets]]
id = "homely"
url = "http://localhost:1"
local = true
key_optional = true
`

// acmeCatalog holds one provider, which the owner has approved.
func acmeCatalog(t *testing.T, bundled bool) *registry.Catalog {
	t.Helper()
	sources := []registry.Source{{Dir: t.TempDir(), Bundled: bundled}, {Dir: t.TempDir(), Home: t.TempDir()}}
	dir := filepath.Join(sources[0].Dir, "acme")
	if err := errors.Join(
		os.Mkdir(dir, 0o700),
		os.WriteFile(filepath.Join(dir, "plugin.toml"), []byte(acmeManifest), 0o600),
		os.WriteFile(filepath.Join(dir, "run"), nil, 0o700),
	); err != nil {
		t.Fatal(err)
	}
	catalog := registry.Discover(sources, "")
	if !bundled {
		acme := catalog.All()[0]
		if err := catalog.Approve(acme, acme.Asks(), false); err != nil {
			t.Fatal(err)
		}
		catalog = registry.Discover(sources, "")
	}
	return catalog
}

func TestBareKeyGoesOnlyToABundledProvider(t *testing.T) {
	t.Setenv("API_KEY", "other-0123456789")
	for bundled, want := range map[bool]string{true: "other-0123456789", false: ""} {
		router := &Router{Config: &config.Config{Location: config.Location{Home: t.TempDir()}}, Catalog: acmeCatalog(t, bundled), Secrets: &redact.Secrets{}}
		route, err := router.Describe(&reefv1.Setup{Provider: "acme"})
		if err != nil {
			t.Fatal(err)
		}
		if got := route.Endpoint.GetApiKey(); got != want {
			t.Errorf("bundled %v: the key is %q, want %q", bundled, got, want)
		}
	}
}
