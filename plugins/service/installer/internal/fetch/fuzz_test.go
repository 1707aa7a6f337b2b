package fetch

import (
	"path/filepath"
	"strings"
	"testing"
)

func FuzzSource(f *testing.F) {
	f.Add("https://ann:pw@github.com/ann/app/tree/main/a#v1:b/c")
	f.Add("git@example.com:ann/app.git#main")
	f.Add("oci://example.com/ann/app:1@sha256:00")
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := parse(text)
		if r, isGit := parsed.(*repository); err == nil && isGit {
			if strings.HasPrefix(r.remote, "-") || strings.HasPrefix(r.ref, "-") || r.folder != "" && !filepath.IsLocal(r.folder) {
				t.Fatalf("git would be given %+v", r)
			}
		}
	})
}
