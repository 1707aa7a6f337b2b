package policy_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/estop"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/host/internal/redact"
	"github.com/reef/reef/host/internal/runner"
	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/registry"
)

type site struct {
	*policy.Rules
	home, workspace string
}

// kernel is a sandbox that is the same on every machine. It lends /usr, /opt and Go's modules.
type kernel struct{ home, scratch string }

func (kernel) Confines() bool { return true }
func (k kernel) IsScratch(path string) bool {
	return k.scratch != "" && policy.RootOf(path, []string{k.scratch}) != ""
}

func (k kernel) Lent(_, _ []string) func(string) bool {
	return func(path string) bool {
		return policy.RootOf(path, []string{"/usr", "/opt", k.home + "/go/pkg/mod"}) != ""
	}
}

// newSite lays out a user's home folder as testdata/cases.txt describes.
func newSite(t *testing.T, settings string) site {
	tmp, err := policy.Resolve("/tmp")
	testkit.Must(t, err)
	return newSiteIn(t, settings, func(home string) policy.Sandbox { return kernel{home, tmp} })
}

func newSiteIn(t *testing.T, settings string, sandbox func(home string) policy.Sandbox) site {
	home, err := filepath.EvalSymlinks(t.TempDir())
	testkit.Must(t, err)
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", "")
	at := config.Location{Home: filepath.Join(home, ".reef"), Workspace: filepath.Join(home, ".reef", "workspace")}
	testkit.Must(t, os.MkdirAll(filepath.Join(at.Workspace, "src"), 0o700))
	for name, content := range map[string]string{"../config.toml": settings, "notes.txt": "", "src/main.go": "", "../../secret.txt": ""} {
		testkit.Must(t, os.WriteFile(filepath.Join(at.Workspace, name), []byte(content), 0o600))
	}
	for name, target := range map[string]string{"inside": "notes.txt", "shortcut": "../../secret.txt", "dangling": home + "/new.txt", "loop": "loop", "up": home} {
		testkit.Must(t, os.Symlink(target, filepath.Join(at.Workspace, name)))
	}
	catalog := registry.Discover(nil, at.Workspace)
	testkit.Must(t, err)
	cfg, err := config.Load(at, catalog, nil, &redact.Secrets{})
	testkit.Must(t, err)
	rules := policy.New(cfg, policy.Site{
		Instructions: []string{"SOUL.md", "MEMORY.md"}, Private: []string{"MEMORY.md"}, SearchPath: "/bin:/usr/bin", Sandbox: sandbox(home),
	})
	return site{rules, home, at.Workspace}
}

// check judges a line such as "deny protected :: read :: ../config.toml". change, if set, adjusts the request.
func (s site) check(t *testing.T, line string, change func(*policy.Request)) {
	t.Helper()
	fields := strings.SplitN(strings.NewReplacer(`\n`, "\n", "$WS", s.workspace).Replace(line), " :: ", 3)
	want, kind, subject := fields[0], fields[1], fields[2]
	req := &policy.Request{Who: policy.AtTerminal, Builtin: true, Roots: s.Roots(), Effect: manifest.Reads}
	var err error
	switch kind {
	case "command":
		req.Tool, req.Effect, req.Commands = "shell", manifest.Runs, make([]policy.Command, 1)
		req.Commands[0], err = s.Inspect(subject, s.workspace, req.Roots)
	case "url":
		req.Tool, req.URLs = "web_fetch", []string{subject}
	default:
		if req.Tool, req.Paths = "file_"+kind, make([]policy.Path, 1); kind != "read" {
			req.Effect = manifest.Writes
		}
		req.Paths[0], err = s.Locate(subject, s.workspace, kind != "read")
	}
	if change != nil {
		change(req)
	}
	got := policy.Decision{Verdict: policy.Deny, Rule: "unreadable"}
	if err == nil {
		s.Mark(req)
		got = s.Decide(req)
	}
	if verdict := string(got.Verdict); want != verdict && want != verdict+" "+got.Rule {
		t.Errorf("%s\n\tgot %s %s: %s", line, got.Verdict, got.Rule, got.Reason)
	}
}

func TestAPrivateToolIsTheOwnersAlone(t *testing.T) {
	s := newSite(t, "[autonomy]\nlevel = 'full'\nguest_tools = ['file_read']\nauto_approve = ['file_read']")
	for role, want := range map[policy.Role]string{policy.Owner: "allow", policy.Member: "deny owner", policy.Guest: "deny owner"} {
		who := policy.Who{Role: role}
		s.check(t, want+" :: read :: notes.txt", func(r *policy.Request) { r.Who, r.Private = who, true })
		if s.Offers(who, &manifest.Tool{Name: "file_read", Private: true}) != (role == policy.Owner) || !s.Offers(who, &manifest.Tool{Name: "file_read"}) {
			t.Errorf("role %d is offered the wrong tools", role)
		}
	}
}

func TestDefaults(t *testing.T) {
	cases, err := os.ReadFile("testdata/cases.txt")
	testkit.Must(t, err)
	s := newSite(t, "")
	for line := range strings.SplitSeq(string(cases), "\n") {
		if line != "" && line[0] != '#' {
			s.check(t, line, nil)
		}
	}
}

const anything = "level = 'full'\nallowed_commands = ['*']\n"

// confinedWork is ordinary only because the kernel confines it.
func confinedWork() []string {
	return []string{
		"go test ./... > /tmp/test.log", "go build -o /tmp/app && /tmp/app", "echo a > $TMPDIR/x", `d=$(mktemp -d); ls "$d"`,
		"ls /usr/local/go/bin", "cat ~/go/pkg/mod/a@v1/*.go", "python3 /opt/tool/run.py", "node cli.js --route /no-such-top/users",
		"git ls-files | xargs wc -l", "git diff $(git merge-base HEAD main)", `cd "$(git rev-parse --show-toplevel)" && make`, "go vet $(go list ./...)",
	}
}

func TestOnlyConfinementLoosens(t *testing.T) {
	confined := newSite(t, "[autonomy]\n"+anything)
	for _, line := range confinedWork() {
		confined.check(t, "allow :: command :: "+line, func(req *policy.Request) {
			for _, p := range req.AllPaths() {
				if !confined.Holds(p.Real, req.Roots) {
					t.Errorf("%s: %s would become a root", line, p.Real)
				}
			}
		})
	}
	bare := newSiteIn(t, "[autonomy]\n"+anything, func(string) policy.Sandbox { return runner.New(runner.Options{Unconfined: true}) })
	for _, line := range confinedWork() {
		want := "deny autonomy.workspace_only"
		if strings.ContainsAny(line, "$|") {
			want = "ask unknown"
		}
		bare.check(t, want+" :: command :: "+line, nil)
	}
	sharedTmp := newSiteIn(t, "", func(home string) policy.Sandbox { return kernel{home: home} })
	sharedTmp.check(t, "deny :: command :: ls > /tmp/a", nil)
	sharedTmp.check(t, "allow :: command :: ls > $TMPDIR/a", nil)
}

func TestCredentialsAreHidden(t *testing.T) {
	s := newSite(t, "[autonomy]\nallowed_roots = ['~', '~/.aws']\nforbidden_paths = []")
	for _, name := range []string{".ssh", ".kube", ".aws"} {
		testkit.Must(t, os.Mkdir(filepath.Join(s.home, name), 0o700))
	}
	hidden := policy.Below(s.home, s.Hidden(policy.AtTerminal, s.Roots()))
	if want := []string{".reef", ".reef/config.toml", ".ssh", ".kube"}; !slices.Equal(hidden, want) {
		t.Errorf("got %q, want %q", hidden, want)
	}
	if s.MayBecomeRoot(s.home + "/.kube/cache") {
		t.Error("a folder of credentials is offered as a root")
	}
}

func TestSettings(t *testing.T) {
	as := func(role policy.Role) func(*policy.Request) {
		return func(r *policy.Request) { r.Who = policy.Who{Role: role, ID: "chat:1"} }
	}
	asGit := func(r *policy.Request) { r.Tool, r.Running = "git_operations", true }
	for name, test := range map[string]struct {
		settings string
		change   func(*policy.Request)
		cases    []string
	}{
		"a written list is final": {settings: `allowed_commands = ["echo", "/bin/cat"]`, cases: []string{
			"allow :: command :: echo a; cat notes.txt",
			"deny autonomy.allowed_commands :: command :: ls",
			"deny autonomy.allowed_commands :: command :: sort notes.txt",
			"deny autonomy.allowed_commands :: command :: $X",
			`deny autonomy.allowed_commands :: command :: eval "$(cat notes.txt)"`,
			`ask autonomy.require_approval_for_medium_risk :: command :: cat "$X"`,
			"deny autonomy.allowed_commands :: command :: ./echo",
			"deny autonomy.allowed_commands :: command :: echo $(touch marker)",
			"deny autonomy.allowed_commands :: command :: echo `touch marker`",
			"deny autonomy.allowed_commands :: command :: echo | touch marker",
			"deny autonomy.allowed_commands :: command :: echo ; touch marker",
			"deny autonomy.allowed_commands :: command :: echo & touch marker",
			`deny autonomy.allowed_commands :: command :: echo\ntouch marker`,
		}},
		"an empty list allows nothing": {settings: "allowed_commands = []", cases: []string{"deny :: command :: ls"}},
		"full": {settings: "level = 'full'\nallowed_commands = ['*']", cases: []string{
			"allow :: command :: rm -rf src",
			`allow :: command :: curl -s "127.0.0.1:8080/city?units=c"`,
			"ask unknown :: command :: $X",
			"deny :: command :: sudo ls",
			"deny :: command :: curl -o /etc/x example.com",
			"ask unknown :: command :: ls | xargs env",
			"deny :: command :: ./tool /etc/passwd", "deny :: command :: ./tool /no-such-top/../etc/passwd", "deny :: command :: mkdir /no-such-top",
			"deny :: command :: touch /usr/local/x", "deny :: command :: ln -s /etc/passwd /tmp/x",
		}},
		"full with the default list": {settings: "level = 'full'", cases: []string{
			"allow :: command :: git ls-files | xargs wc -l", "ask unknown :: command :: git ls-files | xargs sort",
		}},
		"what the owner forbids isn't lent": {settings: anything + "forbidden_paths = ['/tmp', '/opt/secret', '~/go']", cases: []string{
			"deny :: command :: ls > /tmp/a", "deny :: command :: cat /opt/secret/a", "deny :: command :: grep -r a /opt", "deny :: command :: ls ~/go/pkg/mod",
			"allow :: command :: ls /opt/tool > $TMPDIR/a",
		}},
		"credentials": {settings: "allowed_roots = ['~', '~/.kube', '~/.aws/cli']\nforbidden_paths = []", cases: []string{
			"deny credentials :: read :: ~/.netrc", "deny credentials :: write :: ~/.git-credentials", "deny credentials :: read :: ~/.SSH/id",
			"deny credentials :: command :: cat ~/.aws/credentials", "allow :: read :: ~/.kube/config", "allow :: read :: ~/.aws/cli/alias",
		}},
		"always_ask covers other ways to write": {settings: anything + "always_ask = ['file_write']", cases: []string{
			"ask autonomy.always_ask :: edit :: a", "ask autonomy.always_ask :: command :: echo > a", `ask autonomy.always_ask :: command :: echo > "$X"`,
			"allow :: command :: cat a",
		}},
		"always_ask covers a tool's commands": {settings: anything + "always_ask = ['shell']", change: asGit, cases: []string{"ask autonomy.always_ask :: command :: git commit"}},
		"always_ask asks once":                {settings: anything + "always_ask = ['shell', 'git_operations']", change: asGit, cases: []string{"allow :: command :: git commit"}},
		"a frozen file_write": {settings: anything, change: func(r *policy.Request) { r.Stop.FrozenTools = []string{"file_write"} }, cases: []string{
			"deny security.estop :: edit :: a", "deny security.estop :: command :: echo > a", "allow :: command :: cat a", "allow :: read :: a",
		}},
		"a frozen shell": {settings: anything, change: func(r *policy.Request) { asGit(r); r.Stop.FrozenTools = []string{"shell"} }, cases: []string{
			"deny security.estop :: command :: git commit", "allow :: write :: a",
		}},
		"read only": {settings: "level = 'read_only'", cases: []string{
			"allow :: read :: notes.txt", "deny autonomy.level :: write :: notes.txt", "deny autonomy.level :: command :: ls",
		}},
		"medium risk unasked": {settings: "require_approval_for_medium_risk = false", cases: []string{
			"allow :: command :: git commit -m x", "ask :: command :: make",
		}},
		"high risk unblocked": {settings: "level = 'full'\nallowed_commands = ['*']\nblock_high_risk_commands = false\nauto_approve = ['shell']", cases: []string{
			"ask autonomy.block_high_risk_commands :: command :: sudo ls",
		}},
		"auto_approve": {settings: "auto_approve = ['shell']", cases: []string{
			"allow autonomy.auto_approve :: command :: rm notes.txt", "ask unknown :: command :: $X", "deny :: command :: cat shortcut",
		}},
		"always_ask": {settings: "level = 'full'\nalways_ask = ['file_read']\nauto_approve = ['file_read']", cases: []string{
			"ask autonomy.always_ask :: read :: notes.txt", "deny :: read :: shortcut",
		}},
		"roots": {settings: "allowed_roots = ['~/ws', '../../shared', 'up', '~/.reef/data']", cases: []string{
			"allow :: write :: ~/ws/note.txt", "allow :: read :: ~/shared/a", "deny :: read :: ~/ws-old/note.txt", "deny :: write :: ~/ws-old/note.txt",
			"deny :: read :: up/secret.txt", "deny protected :: read :: ~/.reef/data/x",
		}},
		"the deeper of a root and a forbidden path wins": {settings: "allowed_roots = ['~', '~/.config/app']", cases: []string{
			"allow :: read :: shortcut", "allow :: read :: ~/.config/app/a", "deny autonomy.forbidden_paths :: read :: ~/.config/gh/hosts.yml",
			"deny autonomy.forbidden_paths :: command :: cat ~/.ssh/*", "deny protected :: read :: ~/.reef/journal.db",
		}},
		"without workspace_only": {settings: "level = 'full'\nworkspace_only = false\nforbidden_paths = ['/etc']", cases: []string{
			"ask autonomy.allowed_roots :: read :: shortcut", "deny autonomy.forbidden_paths :: read :: /etc/passwd", "deny :: read :: /",
		}},
		"asking for the network": {change: func(r *policy.Request) { r.Network = true }, cases: []string{"ask :: command :: npm test"}},
		"a third party's write":  {change: func(r *policy.Request) { r.Builtin = false }, cases: []string{"ask :: write :: a", "allow :: read :: a"}},
		"outside content": {settings: "level = 'full'\nauto_approve = ['file_write']", change: func(r *policy.Request) { r.Outside = true }, cases: []string{
			"ask outside_content :: write :: soul.md", "ask outside_content :: command :: echo x >> SOUL.md", "allow :: read :: SOUL.md", "allow :: write :: src/SOUL.md",
		}},
		"a member": {settings: "level = 'full'\nnon_cli_excluded_tools = ['web_fetch']", change: as(policy.Member), cases: []string{
			"allow :: write :: notes.txt", "deny owner :: read :: MEMORY.md", "ask owner :: write :: SOUL.md", "ask owner :: command :: ls",
			"deny autonomy.non_cli_excluded_tools :: url :: https://example.com",
		}},
		"denied tools": {settings: "level = 'full'\ndenied_tools = ['file_write']", cases: []string{
			"deny autonomy.denied_tools :: write :: a", "deny autonomy.denied_tools :: command :: echo x > a", "allow :: command :: ls", "allow :: read :: a",
		}},
		"a guest": {settings: "guest_tools = ['file_read', 'shell']", change: as(policy.Guest), cases: []string{
			"allow :: read :: notes.txt", "deny :: read :: MEMORY.md", "deny autonomy.guest_tools :: write :: a", "deny owner :: command :: ls",
		}},
		"codes": {settings: "level = 'full'\n[security.otp]\nenabled = true\ngated_actions = ['file_write']\ngated_domains = ['login.example.com']\ngated_domain_categories = ['banking']", cases: []string{
			"ask security.otp :: write :: a", "ask security.otp :: command :: echo x > a", "allow :: command :: ls",
			"ask security.otp :: url :: https://secure.CHASE.com./", "ask security.otp :: url :: https://chase.com", "ask security.otp :: url :: https://login.example.com:8443",
			"ask security.otp :: command :: git push", "allow :: url :: https://notchase.com", "allow :: url :: https://example.com/chase.com",
		}},
		"a fresh code": {settings: "[security.otp]\nenabled = true", change: func(r *policy.Request) { r.Verified = true }, cases: []string{"allow :: command :: ls"}},
		"a cut network": {settings: "level = 'full'", change: func(r *policy.Request) { r.Stop = estop.State{NetworkKill: true} }, cases: []string{
			"deny security.estop :: url :: https://example.com", "deny security.estop :: command :: git push", "allow :: command :: git log",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "[autonomy]\n"+test.settings)
			for _, line := range test.cases {
				s.check(t, line, test.change)
			}
		})
	}
}

// The kernel is the judge: whatever the policy lets be written, through any links, lands in the workspace.
func TestNoPathLeavesTheRoots(t *testing.T) {
	s := newSite(t, "")
	allowed := 0
	rapid.Check(t, func(t *rapid.T) {
		part := rapid.SampledFrom([]string{"..", "..", ".", "", "a", "b", "c", "src", "up", "inside", "dangling", "workspace", ".reef", "workspace-old"})
		path := rapid.Custom(func(t *rapid.T) string {
			start := rapid.SampledFrom([]string{"./", "./", s.workspace + "/", s.home + "/"}).Draw(t, "start")
			return start + strings.Join(rapid.SliceOfN(part, 1, 3).Draw(t, "parts"), "/")
		})
		for _, link := range []string{"a", "b", "src/c"} {
			_ = os.Remove(filepath.Join(s.workspace, link))
			testkit.Must(t, os.Symlink(path.Draw(t, link), filepath.Join(s.workspace, link)))
		}
		for _, name := range rapid.SliceOfN(path, 20, 20).Draw(t, "names") {
			located, err := s.Locate(name, s.workspace, true)
			request := &policy.Request{Who: policy.AtTerminal, Effect: manifest.Writes, Builtin: true, Roots: s.Roots(), Paths: []policy.Path{located}}
			if err != nil || s.Decide(request).Verdict != policy.Allow {
				continue
			}
			if !filepath.IsAbs(name) {
				name = s.workspace + "/" + name
			}
			file, err := os.OpenFile(name, os.O_CREATE, 0o600)
			if err != nil {
				continue
			}
			testkit.Must(t, file.Close())
			allowed++
			if resolved, _ := filepath.EvalSymlinks(name); resolved != located.Real || !strings.HasPrefix(resolved, s.workspace+"/") {
				t.Fatalf("%s was allowed as %s, and is %s", name, located.Real, resolved)
			}
		}
	})
	if allowed == 0 {
		t.Error("no path was allowed, so nothing was tested")
	}
}
