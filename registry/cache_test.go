package registry

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCacheFollowsTheBundledFiles(t *testing.T) {
	bundle, home := t.TempDir(), t.TempDir()
	find := func() *Plugin {
		return discover(t, "", Source{Dir: bundle, Bundled: true}, Source{Dir: filepath.Join(home, "plugins"), Home: home}).Find("p")
	}
	install(t, bundle, "p", skill)
	if first, second := find(), find(); second.Err != nil || !second.Bundled || !first.sameAs(second) {
		t.Errorf("it was %+v, and from the cache it is %+v", first, second)
	}
	install(t, bundle, "p", skill+network)
	if !find().Permissions.Network {
		t.Error("an edit of the manifest was missed")
	}
	if err := os.WriteFile(filepath.Join(home, "cache", "catalog"), make([]byte, 100), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Remove(find().Program()); err != nil {
		t.Fatal(err)
	}
	if err := find().Err; err == nil || !strings.Contains(err.Error(), "is missing") {
		t.Errorf("without its program: %v", err)
	}
}
