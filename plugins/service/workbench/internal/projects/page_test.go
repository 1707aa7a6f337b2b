package projects_test

import (
	"strings"
	"testing"

	"github.com/reef/reef/plugins/service/workbench/internal/benchtest"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest/browser"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest/forge"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest/podman"
)

func TestPages(t *testing.T) {
	t.Parallel()
	podman.Need(t)
	s, repository := benchtest.Start(t, gateOn), forge.New(t)
	b := browser.SignIn(t, s, s.Ann.User, "409|428")

	b.Visit("settings?section=targets")
	b.Click("Add")
	b.Enter("Name", "Builder")
	b.Choose("Engine", "Kubernetes")
	b.Sees("Storage claim")
	b.Shoot("places-target-form")
	b.Choose("Engine", "Podman")
	b.Enter("Image", podman.Image)
	b.Click("Save")
	b.Click("Check")
	b.Sees("Answered with version")
	b.Shoot("places-targets")
	b.Enter("Running projects", "1")
	b.Click("Save")
	b.Sees("The lifetime is saved")
	b.Click("Dismiss")

	b.Visit("projects")
	b.Click("New project")
	b.Enter("Repository", repository.URL)
	b.Click("Create")
	b.Enter("Token", forge.Token)
	b.Shoot("places-new-project")
	b.Click("Create")
	b.Sees("Running")
	inCheckout := func(script string) { forge.Shell(t, s.Bench.DataDir, "cd environments/projects/*/app; "+script) }
	inCheckout("echo dirty >file; git init -q nested")
	b.Click("More for app")
	b.Click("Rebuild")
	b.Sees("Rebuild app?")
	b.Click("Rebuild")
	b.Sees("app/nested is a repository of its own")

	b.Click("New project")
	b.Enter("Name", "<b>Notes</b>")
	b.Click("On the server itself")
	b.Click("Create")
	b.Sees("Running")
	b.Sees("<b>Notes</b>")
	b.Shoot("places-projects")
	inCheckout("rm -rf nested")
	b.Click("Try again")
	b.Click("Stop it and start")
	b.Sees("Stopped")
	b.Until(`return document.querySelector("[aria-label=app] .badge.good")`)
	b.Click("Work was saved to 1 branch")
	b.Sees(strings.TrimSpace(forge.Shell(t, repository.Dir, "git branch --list 'cc-web/*'")))
	b.Shoot("places-saved")
	b.Click("New session")
	b.Sees("It keeps running")
	b.Visit("new")
	b.Until(`const picker = document.querySelector("select[aria-label=Project]");
		if (picker && !picker.value) { picker.selectedIndex = 1; picker.dispatchEvent(new Event("change")); }
		return !location.hash.includes("path") && document.querySelector("input[aria-label=Folder]")?.value === "/workspace/app"`)

	b.Visit("settings?section=tokens")
	b.Sees("x-access-token")
	b.Shoot("places-tokens")
}
