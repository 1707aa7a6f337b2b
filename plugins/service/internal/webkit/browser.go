package webkit

import (
	"os"
	"runtime"
	"slices"
	"strings"
)

// BrowserCommand opens the address that follows it. It is nil where there is no screen.
func BrowserCommand() []string {
	chosen, _, _ := strings.Cut(os.Getenv("BROWSER"), ":")
	switch words := slices.DeleteFunc(strings.Fields(chosen), func(word string) bool { return word == "%s" }); {
	case len(words) > 0:
		return words
	case runtime.GOOS == "darwin" && os.Getenv("SSH_CONNECTION") == "":
		return []string{"open"}
	case runtime.GOOS == "windows" && os.Getenv("SSH_CONNECTION") == "":
		return []string{"rundll32", "url.dll,FileProtocolHandler"}
	case os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != "":
		return []string{"xdg-open"}
	}
	return nil
}
