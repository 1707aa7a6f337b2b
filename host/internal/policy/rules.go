package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/domain"
	"github.com/reef/reef/host/internal/runner"
	"github.com/reef/reef/proto/manifest"
)

// The levels of autonomy.
const (
	ReadOnly   = "read_only"
	Supervised = "supervised"
	Full       = "full"
)

// Site is what the rules must know of the installation, beyond its config.
type Site struct {
	// Protected are the host's own files outside its home, such as its program and its plugins.
	Protected []string
	// Instructions and Private name entries of the workspace: see [Path].
	Instructions, Private []string
	// SearchPath is the PATH of commands.
	SearchPath string
	// Container says that commands run in an image, whose shell may not be bash.
	Container bool
	// ForeignShell says that commands are run by cmd.exe, which would make something else of a line than the analysis does.
	ForeignShell bool
	// Sandbox, if set, lets the rules leave to the kernel what it enforces.
	Sandbox Sandbox
}

// Rules are the limits in force.
type Rules struct {
	autonomy config.Autonomy
	otp      config.OTP
	site     Site
	// listIsFinal says that the owner wrote allowed_commands, and forbiddenIsWritten forbidden_paths.
	listIsFinal, forbiddenIsWritten bool
	gatedDomains                    []string
	// places is resolved on first use, which a turn without tools never makes.
	places func() *places
}

// places are the configured paths, resolved.
type places struct {
	home, workspace, tmp                     string
	roots, forbidden, credentials, protected []string
}

// New returns the rules of a config.
func New(cfg *config.Config, site Site) *Rules {
	r := &Rules{
		autonomy:           cfg.Autonomy,
		otp:                cfg.Security.OTP,
		site:               site,
		listIsFinal:        cfg.SourceOf("autonomy.allowed_commands") != "",
		forbiddenIsWritten: cfg.SourceOf("autonomy.forbidden_paths") != "",
		gatedDomains:       slices.Clone(cfg.Security.OTP.GatedDomains),
	}
	for _, category := range r.otp.GatedDomainCategories {
		r.gatedDomains = append(r.gatedDomains, domain.Category(category)...)
	}
	r.places = sync.OnceValue(func() *places {
		resolveAll := func(paths ...string) (resolved []string) {
			for _, path := range paths {
				resolved = append(resolved, resolveOrKeep(config.ExpandPath(path, cfg.Workspace)))
			}
			return resolved
		}
		home, _ := os.UserHomeDir()
		return &places{
			home:        home,
			tmp:         resolveOrKeep("/tmp"),
			workspace:   resolveOrKeep(cfg.Workspace),
			roots:       steadyRoots(cfg.Workspace, cfg.Autonomy.AllowedRoots),
			forbidden:   resolveAll(cfg.Autonomy.ForbiddenPaths...),
			credentials: resolveAll(runner.Credentials()...),
			protected:   resolveAll(append([]string{cfg.Home, cfg.File()}, site.Protected...)...),
		}
	})
	return r
}

// steadyRoots resolves the roots. It leaves out any that goes through a link inside
// another root, because the agent could point that link anywhere.
func steadyRoots(workspace string, allowed []string) []string {
	written := []string{workspace}
	for _, root := range allowed {
		written = append(written, config.ExpandPath(root, workspace))
	}
	roots := []string{resolveOrKeep(workspace)}
	for _, root := range written[1:] {
		resolved := resolveOrKeep(root)
		if !slices.ContainsFunc(written, func(outer string) bool {
			return runner.Within(root, outer) && resolved != filepath.Join(resolveOrKeep(outer), strings.TrimPrefix(root, outer))
		}) {
			roots = append(roots, resolved)
		}
	}
	return roots
}

// Roots are the workspace, and then the other configured roots.
func (r *Rules) Roots() []string { return slices.Clone(r.places().roots) }

// Instructions name the files of lasting instructions, relative to the workspace.
func (r *Rules) Instructions() []string { return slices.Clone(r.site.Instructions) }

// Offers reports whether a person may use a tool at all.
func (r *Rules) Offers(who Who, tool *manifest.Tool) bool {
	return r.refuseTool(&Request{Who: who, Tool: tool.Name, Private: tool.Private}) == nil
}
