package estop

import (
	"os"
	"path/filepath"
	"testing"
)

func TestUnreadableStateMeansStopped(t *testing.T) {
	home := t.TempDir()
	file, s := filepath.Join(home, defaultFile), New(home, "")
	for content, stopped := range map[string]bool{
		`{"kill_all": false}`:                    false,
		`{"kill_all": true}`:                     true,
		``:                                       true,
		`null`:                                   true,
		`{}`:                                     true,
		`{"kill_all": "no"}`:                     true,
		`{"kill_all": false, "frozen_tools": 3}`: true,
	} {
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if s.State().KillAll != stopped {
			t.Errorf("%q gave %+v", content, s.State())
		}
	}
	if !New(home, home).State().KillAll {
		t.Error("a folder in the file's place didn't stop anything")
	}
}
