package checkout

import (
	"path/filepath"
	"strings"
	"testing"
)

func FuzzAddress(f *testing.F) {
	f.Add("git@example.com:ann/app.git")
	f.Add("https://Example.com:443/ann/%2e%2e/")
	f.Fuzz(func(t *testing.T, typed string) {
		u, err := ParseURL(typed)
		if err != nil {
			return
		}
		if name := Folder(u.String()); !filepath.IsLocal(name) || name[0] == '.' || strings.Contains(name, "/") || u.User != nil || strings.Contains(u.String(), "\n") {
			t.Fatalf("%v is cloned to %q", u, name)
		}
	})
}
