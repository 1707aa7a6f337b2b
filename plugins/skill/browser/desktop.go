package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"image"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/reef/reef/plugins/skill/browser/internal/bridge"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk"
)

const desktopTime = 15 * time.Second

// onDesktop tries programs in the owner's session until one works, and returns the file that it wrote, if one is named.
func onDesktop(ctx context.Context, call *sdk.Call, server *reefv1.Server, file string, programs [][]string) ([]byte, error) {
	if !call.Owner {
		return nil, errors.New("only the owner may use the owner's desktop")
	}
	server.ControlsApps = true
	box, err := bridge.Start(call.Host, server)
	if err != nil {
		return nil, err
	}
	defer box.Close()
	ctx, cancel := context.WithTimeoutCause(ctx, desktopTime, fmt.Errorf("it didn't finish in %v", desktopTime))
	defer cancel()
	var names, failures []string
	for _, argv := range programs {
		outcome, err := box.Run(ctx, bridge.Job{Argv: argv, Collect: file})
		switch names = append(names, argv[0]); {
		case errors.Is(err, bridge.ErrMissing):
		case err != nil:
			return nil, fmt.Errorf("%s: %w", argv[0], err)
		case outcome.Failure != "":
			failures = append(failures, outcome.Failure)
		case file != "" && len(outcome.File) == 0:
			failures = append(failures, argv[0]+" made no image")
		default:
			return outcome.File, nil
		}
	}
	if failures == nil {
		return nil, fmt.Errorf("it needs one of these programs, and none is installed: %s", strings.Join(names, ", "))
	}
	return nil, fmt.Errorf("%s; Reef must run in a desktop session for this", strings.Join(failures, "; "))
}

type link struct {
	URL sdk.URL `json:"url"`
}

func (s *skill) show(ctx context.Context, call *sdk.Call, args link) (string, error) {
	u, err := s.guard.Check(string(args.URL))
	if err != nil {
		return "", err
	} else if u.Scheme != "https" || u.User != nil {
		return "", errors.New("only an https address, without a user's name in it, is opened")
	}
	if err := s.guard.Router.Check(ctx, u); err != nil {
		return "", err
	}
	address := u.String()
	// The portal has the session start the browser, which then has the owner's profile and outlasts the call.
	programs := [][]string{
		{
			"gdbus", "call", "--session", "--timeout=5", "--dest=org.freedesktop.portal.Desktop", "--object-path=/org/freedesktop/portal/desktop",
			"--method=org.freedesktop.portal.OpenURI.OpenURI", "''", `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(address) + `"`, "@a{sv} {}",
		},
		{"xdg-open", address},
	}
	if runtime.GOOS == "darwin" {
		programs = [][]string{{"open", address}}
	}
	if _, err := onDesktop(ctx, call, &reefv1.Server{Name: "browser_open"}, "", programs); err != nil {
		return "", err
	}
	return "The desktop was asked to open " + address, nil
}

func screenshotPlugin() sdk.Plugin {
	return sdk.Plugin{
		Name:        "screenshot",
		Kind:        manifest.Skill,
		Version:     "0.1.0",
		Description: "Takes pictures of the owner's screen",
		Permissions: manifest.Permissions{Roots: manifest.Write, Host: []string{"Attach"}},
		Config: &struct {
			Enabled bool `json:"enabled,omitempty" jsonschema:"Let the agent see your screen."`
		}{},
		ConfigNeeds: []string{"enabled"},
		Tools: []sdk.Tool{sdk.NewTool(sdk.ToolInfo{
			Name:        "screenshot",
			Description: "Capture the owner's desktop screen.",
			Effect:      manifest.Runs,
			Saves:       "filename",
			Repeatable:  true,
			Outside:     true,
			Private:     true,
		}, capture)},
	}
}

type shot struct {
	Filename sdk.Path `json:"filename,omitzero" jsonschema:"Also saves it"`
	Region   string   `json:"region,omitempty" jsonschema:"window, selection or X,Y,WIDTH,HEIGHT"`
}

func capture(ctx context.Context, call *sdk.Call, args shot) (string, error) {
	var region image.Rectangle
	mode, known := map[string]int{"": 0, "full": 0, "screen": 0, "window": 1, "selection": 2}[args.Region]
	if !known {
		var x, y, width, height int
		if _, err := fmt.Sscanf(strings.ReplaceAll(args.Region, " ", ""), "%d,%d,%d,%d", &x, &y, &width, &height); err != nil || width <= 0 || height <= 0 {
			return "", errors.New("region must be window, selection, or four numbers like 0,0,800,600")
		}
		region = image.Rect(x, y, x+width, y+height)
	}
	file := rand.Text() + ".png"
	data, err := onDesktop(ctx, call, &reefv1.Server{Name: "screenshot", Display: true}, file, cameras(mode, file))
	if err == nil && !known {
		data, err = convert(data, "png", region)
	}
	if err != nil {
		return "", err
	}
	return present(call, data, args.Filename)
}

// cameras are the commands that take a picture of the screen (0), a window (1) or what the owner selects (2).
func cameras(mode int, file string) (commands [][]string) {
	programs := [][3]string{
		{"grim"},
		{"gnome-screenshot -f", "gnome-screenshot -w -f", "gnome-screenshot -a -f"},
		{"spectacle -b -n -f -o", "spectacle -b -n -a -o", "spectacle -b -n -r -o"},
		{"scrot", "scrot -u", "scrot -s"},
		{"import -window root", "", "import"},
	}
	if runtime.GOOS == "darwin" {
		programs = [][3]string{{"screencapture -x", "screencapture -x -w", "screencapture -x -s"}}
	}
	for _, program := range programs {
		if program[mode] != "" {
			commands = append(commands, slices.Concat(strings.Fields(program[mode]), []string{file}))
		}
	}
	return commands
}
