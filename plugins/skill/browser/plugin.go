package main

import (
	"context"
	"runtime"
	"sync"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/sdk"
	"github.com/reef/reef/sdk/netguard"
)

type settings struct {
	Enabled        bool        `json:"enabled,omitempty" jsonschema:"Offer browser and browser_open."`
	AllowedDomains []string    `json:"allowed_domains,omitempty" jsonschema:"The domains that pages may come from and reach, or * for all public ones."`
	SessionName    string      `json:"session_name,omitempty" jsonschema:"Each name has its own profiles and cookies."`
	Backend        string      `json:"backend,omitempty" enum:"agent_browser,native,rust_native,computer_use,auto,agent-browser,rust-native,computer-use" jsonschema:"Unset, it is agent_browser if that is installed, else native."`
	Headless       *bool       `json:"native_headless,omitempty" default:"true" jsonschema:"False shows the window."`
	WebDriverURL   string      `json:"native_webdriver_url,omitempty" jsonschema:"A ChromeDriver on this machine, to start the browser in Reef's place."`
	ChromePath     string      `json:"native_chrome_path,omitempty" jsonschema:"Chrome or Chromium, if it isn't on PATH."`
	ComputerUse    computerUse `json:"computer_use,omitzero"`
}

// headed is for the owner alone, since a window could paste from the owner's clipboard.
func (s *settings) headed(call *sdk.Call) bool {
	return call.Owner && s.Headless != nil && !*s.Headless
}

// skill is the browser plugin's state.
type skill struct {
	settings
	guard *netguard.Guard
	// people holds a *person for each caller.
	people sync.Map
}

func browserPlugin() sdk.Plugin {
	s := &skill{}
	return sdk.Plugin{
		Name:        "browser",
		Kind:        manifest.Skill,
		Version:     "0.1.0",
		Description: "Uses a web browser",
		Permissions: manifest.Permissions{Network: true, Data: true, Roots: manifest.Write, Host: []string{"Attach", "ClearUrl"}},
		Config:      &s.settings,
		ConfigTable: "browser",
		ConfigNeeds: []string{"enabled"},
		Start: func(context.Context, sdk.Env) (err error) {
			runtime.SetDefaultGOMAXPROCS() // A page's traffic mustn't wait for a snapshot.
			s.guard, err = netguard.New("browser", s.AllowedDomains, nil)
			return err
		},
		Tools: []sdk.Tool{
			sdk.NewTool(sdk.ToolInfo{
				Name: "browser",
				Description: "Use a web page in Chromium: open it, take a snapshot, then click, fill in forms or log in by its @refs. " +
					"Pages are offline between calls; wait lets one finish.",
				Effect:     manifest.Sends,
				ReadsWhen:  map[string][]string{"action": looks(), "find_action": findLooks()},
				Saves:      "path",
				Repeatable: true,
				Outside:    true,
			}, s.browse),
			sdk.NewTool(sdk.ToolInfo{
				Name:        "browser_open",
				Description: "Show an https link in the owner's own desktop browser. You don't see the page.",
				Effect:      manifest.Sends,
				Private:     true,
			}, s.show),
		},
	}
}
