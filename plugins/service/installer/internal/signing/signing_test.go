package signing

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reef/reef/internal/testkit"
)

func newPair(t *testing.T) (*Secret, []Key) {
	secret := testkit.Value(NewSecret(filepath.Join(t.TempDir(), "a.key"), ""))
	return secret, []Key{testkit.Value(ParseKey(secret.Public(), "of the test"))}
}

func TestCheck(t *testing.T) {
	secret, author := newPair(t)
	_, other := newPair(t)
	good := testkit.Value(secret.Sign(strings.NewReader("archive"), "p 1"))
	for name, test := range map[string]struct {
		content         string
		signature       []byte
		required, known []Key
		want            string
	}{
		"required":           {"archive", good, author, other, "good, by " + secret.Public()},
		"known":              {"archive", good, nil, append(other, author...), "good, by"},
		"saved on Windows":   {"archive", append([]byte("\ufeff"), bytes.ReplaceAll(good, []byte("\n"), []byte("\r\n"))...), author, nil, "good, by"},
		"unknown":            {"archive", good, nil, other, "NOT checked"},
		"none":               {"archive", nil, nil, author, "not signed"},
		"none, but required": {"archive", nil, author, nil, "has no signature"},
		"another key":        {"archive", good, other, author, "not by the key"},
		"one of two":         {"archive", good, append(author, other...), nil, "not by the key"},
		"changed":            {"archivE", good, nil, author, "signature is bad"},
		"changed comment":    {"archive", bytes.Replace(good, []byte("p 1"), []byte("p 2"), 1), author, nil, "signature is bad"},
		"empty":              {"archive", []byte{}, nil, nil, "not a minisign signature"},
	} {
		verdict, err := Check(strings.NewReader(test.content), test.signature, test.required, test.known)
		if got := fmt.Sprint(verdict.Words, err); !strings.Contains(got, test.want) || (verdict.Signer != "") != strings.HasPrefix(test.want, "good") {
			t.Errorf("%s: got %q by %q, want %q", name, got, verdict.Signer, test.want)
		}
	}
}

func TestAnyChangeIsRefused(t *testing.T) {
	secret, author := newPair(t)
	rapid.Check(t, func(t *rapid.T) {
		content := rapid.SliceOfN(rapid.Byte(), 1, 300).Draw(t, "content")
		signature := testkit.Value(secret.Sign(bytes.NewReader(content), "p"))
		testkit.Value(Check(bytes.NewReader(content), signature, nil, author))
		content[rapid.IntRange(0, len(content)-1).Draw(t, "at")] ^= rapid.ByteMin(1).Draw(t, "bits")
		if _, err := Check(bytes.NewReader(content), signature, nil, author); err == nil {
			t.Fatal("it was accepted")
		}
	})
}

func TestAKeyIsNeverOverwritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.key")
	first := testkit.Value(NewSecret(path, ""))
	if _, err := NewSecret(path, ""); err == nil || testkit.Value(LoadSecret(path, nil)).Public() != first.Public() {
		t.Errorf("the key was replaced: %v", err)
	}
	if mode := testkit.Value(os.Stat(path)).Mode(); mode != 0o600 {
		t.Errorf("its mode is %v", mode)
	}
	if !IsSecret(testkit.Value(os.ReadFile(path))) || IsSecret(testkit.Value(os.ReadFile(PublicPath(path)))) {
		t.Error("the halves aren't told apart")
	}
}

// Keys with a password are left out, since each use of one takes 1 GiB and seconds.
func TestAgreesWithMinisign(t *testing.T) {
	testkit.Need(t, "minisign")
	t.Chdir(t.TempDir())
	minisign := func(args ...string) {
		t.Helper()
		if out, err := exec.CommandContext(t.Context(), "minisign", args...).CombinedOutput(); err != nil {
			t.Fatalf("minisign %v: %v\n%s", args, err, out)
		}
	}
	testkit.Value(NewSecret("ours.key", ""))
	minisign("-G", "-W", "-s", "theirs.key", "-p", "theirs.pub")
	for _, pair := range []string{"ours", "theirs"} {
		signature := testkit.Value(testkit.Value(LoadSecret(pair+".key", nil)).Sign(strings.NewReader("archive"), "p 1"))
		testkit.Value(0, errors.Join(os.WriteFile("p", []byte("archive"), 0o600), os.WriteFile("p.minisig", signature, 0o600)))
		minisign("-V", "-H", "-p", pair+".pub", "-m", "p")
		for _, format := range []string{"-S", "-Sl"} {
			minisign(format, "-s", pair+".key", "-m", "p")
			testkit.Value(Check(strings.NewReader("archive"), testkit.Value(os.ReadFile("p.minisig")), []Key{testkit.Value(ReadKey(pair+".pub", "of the test"))}, nil))
		}
	}
}
