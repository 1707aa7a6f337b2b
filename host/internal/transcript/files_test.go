package transcript

import "testing"

func TestAFileIsCalledByItsName(t *testing.T) {
	got := WithFileNames("See\n[Attached: memory/attachments/274926276b-config.toml (application/toml, 12 bytes)]")
	if want := "See\nconfig.toml"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
