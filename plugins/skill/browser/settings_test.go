package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reef/reef/sdk"
)

func TestSettingsShapeTheLaunch(t *testing.T) {
	for name, test := range map[string]struct {
		settings             args
		caller               string
		headless, ownProfile bool
	}{
		"default":                {args{}, "owner", true, false},
		"window":                 {args{"native_headless": false}, "owner", false, false},
		"no window for a member": {args{"native_headless": false}, "member", true, true},
		"session":                {args{"session_name": "work"}, "owner", true, true},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			log := filepath.Join(dir, "log")
			test.settings["native_chrome_path"] = program(t, dir, "chromium", `echo "$PWD $*" >'`+log+`'`)
			start(t, "browser", test.settings).as(test.caller, "chat").do("open", "url", "https://shop.test/").has("failed: ")
			launch, err := os.ReadFile(log)
			usual := (&skill{}).profile(&sdk.Call{Caller: "owner"})
			if err != nil || strings.Contains(string(launch), "--headless") != test.headless || strings.Contains(string(launch), usual) == test.ownProfile {
				t.Errorf("it started as %s (%v)", launch, err)
			}
		})
	}
}
