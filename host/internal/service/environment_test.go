package service

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/reef/reef/internal/testkit"
)

func TestSavingReplacesOnlyItsOwnLinesAndKeepsThemPrivate(t *testing.T) {
	home := t.TempDir()
	testkit.Must(t, os.WriteFile(EnvFile(home), []byte("# mine\nKEY=old\nKEY_TOO=kept"), 0o644))
	t.Setenv("KEY", "new\r\n")
	t.Setenv("PEM", "two\nlines")
	testkit.Equal(t, strings.Join(Unsaved(home, []string{"KEY", "PEM", "TOO"}), " "), "PEM TOO")
	says(t, Save(home, []string{"KEY", "PEM"}), "PEM has several lines")
	testkit.Must(t, Save(home, []string{"KEY"}))

	text, err := os.ReadFile(EnvFile(home))
	testkit.Must(t, err)
	testkit.Equal(t, string(text), "# mine\nKEY_TOO=kept\nKEY=\"new\"\n")
	info, err := os.Stat(EnvFile(home))
	testkit.Must(t, err)
	testkit.Equal(t, info.Mode().Perm(), 0o600)
}

func TestAProxyWithAPasswordStaysOutOfTheUnit(t *testing.T) {
	t.Setenv("HTTPS_PROXY", "http://me:hunter2@proxy.invalid")
	t.Setenv("HTTP_PROXY", "http://proxy.invalid")
	pairs, private := Inherited()
	if !slices.Contains(pairs, "HTTP_PROXY=http://proxy.invalid") || strings.Contains(strings.Join(pairs, ""), "hunter2") || !slices.Contains(private, "HTTPS_PROXY") {
		t.Errorf("got %q and %q", pairs, private)
	}
}
