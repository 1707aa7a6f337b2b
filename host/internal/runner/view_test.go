package runner

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reef/reef/internal/testkit"
)

func TestNarrowingNeverOpensAPath(t *testing.T) {
	base := resolve(t.TempDir())
	var existing, all []string
	for name := range strings.FieldsSeq("a a-old b a/a a/b a/a/a a/a/b b/a") {
		testkit.Must(t, os.Mkdir(filepath.Join(base, name), 0o700))
		existing = append(existing, filepath.Join(base, name))
	}
	for _, path := range existing {
		all = append(all, path, path+"/missing", path+"/missing/deeper")
	}
	rapid.Check(t, func(t *rapid.T) {
		wanted := view{rapid.SampledFrom(existing).Draw(t, "toolchain"): readable}
		wanted.open(Command{
			Roots:  rapid.SliceOfN(rapid.SampledFrom(existing), 1, 3).Draw(t, "roots"),
			Hidden: rapid.SliceOfN(rapid.SampledFrom(all), 0, 3).Draw(t, "hidden"),
		}, nil)
		carved, mounted := maps.Clone(wanted), maps.Clone(wanted)
		carved.carve()
		mounted.sealMissing()
		mounted.pin()
		for _, path := range all {
			landlock := hidden
			for _, rule := range append(ancestors(path), path) {
				landlock = max(landlock, carved[rule])
			}
			most := wanted.at(path)
			if landlock > max(most, listable) {
				t.Fatalf("Landlock gives %s access %d, not %d", path, landlock, most)
			}
			if got := mounted.at(path); got > most && (got == writable || isFolder(path)) {
				t.Fatalf("mounts give %s access %d, not %d", path, got, most)
			}
			if isFolder(path) && most >= readable && (landlock == hidden || mounted.at(path) < readable) {
				t.Fatalf("%s was lost", path)
			}
		}
	})
}

func TestPrivateFiles(t *testing.T) {
	etc := t.TempDir()
	testkit.Must(t, os.Chmod(etc, 0o755))
	for name, mode := range map[string]os.FileMode{"passwd": 0o644, "shadow": 0o640, "host_key": 0o600} {
		testkit.Must(t, os.WriteFile(filepath.Join(etc, name), nil, mode))
		testkit.Must(t, os.Chmod(filepath.Join(etc, name), mode))
	}
	if got := privateFiles(etc); !slices.Equal(got, []string{etc + "/host_key", etc + "/shadow"}) {
		t.Errorf("got %q", got)
	}
}

func TestSeatbeltProfile(t *testing.T) {
	const root = `/Users/a "b") (allow default`
	v := view{"/usr": readable, root: writable, root + "/x/.reef": hidden, root + "/x/.reef/workspace": writable}
	argv := seatbelt(v, false)
	profile := argv[len(argv)-2]
	wanted := []string{
		"/usr/bin/sandbox-exec", "-DP0=" + root, "-DP1=" + root + "/x", "-DP2=" + root + "/x/.reef", "-DP3=" + root + "/x/.reef/workspace",
		"-DP4=/usr", "-p", profile, "--",
	}
	if !slices.Equal(argv, wanted) {
		t.Errorf("got %q", argv)
	}
	rest := profile
	for _, rule := range []string{
		"(deny default)", `(allow file-write* (subpath (param "P0")))`, `(deny file-read* (subpath (param "P2")))`,
		`(allow file-read* (subpath (param "P3")))`, `(deny file-write* (subpath (param "P4")))`, `(deny file-write-unlink (literal (param "P1")))`,
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, rule); !found {
			t.Fatalf("%s is missing or out of order in:\n%s", rule, profile)
		}
	}
	if strings.Contains(profile, "Users") || strings.Contains(profile, "remote ip") {
		t.Errorf("a path or the network is in:\n%s", profile)
	}
	online := strings.Join(seatbelt(view{}, true), " ")
	contains(t, online, "(remote ip)")
	if text := profile + online; strings.Count(text, "(") != strings.Count(text, ")") {
		t.Errorf("brackets don't match in:\n%s", text)
	}
}

func TestSettingsLoseTheirSecrets(t *testing.T) {
	for given, wanted := range map[string]string{
		"@monkey:registry=https://r.test/\r\n//r.test/:_authToken=x\r\n_auth = x": "@monkey:registry=https://r.test/\r\n",
		"[global]\nindex-url = https://me:p@ss@r.test/simple\n":                   "[global]\nindex-url = https://r.test/simple\n",
		"[registry]\ntoken = 'x'\n\"secret-key\" = 'x'\ndefault = 'a'\n":          "[registry]\ndefault = 'a'\n",
		"GOAUTH=x\nGOPROXY=https://a.test,https://t@b.test\n":                     "GOPROXY=https://a.test,https://b.test\n",
	} {
		if got := withoutSecrets(given); got != wanted {
			t.Errorf("%q became %q", given, got)
		}
	}
}

func TestNotesMatchWholeWords(t *testing.T) {
	j := &job{View: view{"/ws": writable}, Namespaces: true}
	for output, network := range map[string]bool{
		"FileNotFoundError: [Errno 2] No such file or directory: 'a.txt'": false,
		"ModuleNotFoundError: No module named 'a'":                        false,
		"--- FAIL: TestOfflineMode":                                       false,
		"error reading file a.txt":                                        false,
		"Error: getaddrinfo ENOTFOUND example.com":                        true,
		"curl: (7) Couldn't connect to server":                            true,
		"dial tcp4 192.0.2.1:80: i/o timeout":                             true,
		"a@v1: reading file:///cache/a/@v/v1.zip":                         true,
	} {
		if note := j.explain(Command{Dir: "/ws"}, 1, output); strings.Contains(note, "network=true") != network {
			t.Errorf("%s: got the note %q", output, note)
		}
	}
}
