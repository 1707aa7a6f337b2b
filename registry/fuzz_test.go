package registry

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reef/reef/proto/manifest"
)

func FuzzManifest(f *testing.F) {
	const head = "name = 'a'\nversion = '1.0.0'\ndescription = 'b'\nprotocol = 1\nruntime = 'process'\nexec = ['run']\n"
	f.Add(head + "kind = 'skill'\n[permissions]\nhosts = ['*.example.com']\n[[tools]]\nname = 't'\ndescription = 'd'\neffect = 'reads'\nschema = '{\"type\":\"object\"}'")
	f.Add(head + "kind = 'channel'\n[channel]\nmarkup = 'html'\nid_pattern = '\\d+'\n[[routes]]\npath = '/hooks/a/'")
	dir := f.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "run"), nil, 0o700); err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(filepath.Join(dir, manifest.FileName), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		// The name becomes that of a folder.
		if p := (&Plugin{Dir: dir}); p.read() == nil && p.validate() == nil && (!filepath.IsLocal(p.Name) || strings.ContainsAny(p.Name, `/\`)) {
			t.Fatalf("%q was accepted", p.Name)
		}
	})
}
