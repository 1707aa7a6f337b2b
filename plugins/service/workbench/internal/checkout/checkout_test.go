package checkout

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/reef/reef/plugins/service/workbench/internal/benchtest/forge"
)

func TestMain(m *testing.M) {
	defer forge.Trust()()
	m.Run()
}

type fixture struct {
	*testing.T
	*forge.Forge
	job  Job
	home string
}

func cloned(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{T: t, Forge: forge.New(t), home: t.TempDir()}
	f.job = Job{Remote: Remote{URL: f.URL, Username: "ann", Token: forge.Token}, Root: t.TempDir(), Name: "ann", Email: "ann@example.com"}
	f.job.View = View{"/workspace", "/home/ann", map[string]string{"/workspace": f.job.Root, "/home/ann": f.home}}
	var err error
	if f.job.Cloned, err = f.job.Remote.Clone(t.Context(), f.job.Root+"/app"); err != nil {
		t.Fatal(err)
	}
	return f
}

func (f *fixture) shell(script string) {
	f.Helper()
	forge.Shell(f, f.job.Root+"/app", "FORGE='"+f.Dir+"' HOME='"+f.home+"'\n"+script)
}

// preserve also shows that no byte of the project has changed.
func (f *fixture) preserve() ([]Saved, error) {
	f.Helper()
	const sums = "find . -type f -exec cksum {} + | sort"
	before := forge.Shell(f, f.job.Root, sums)
	f.job.Scratch = f.TempDir()
	saved, err := Preserve(f.Context(), f.job)
	if after := forge.Shell(f, f.job.Root, sums); after != before {
		f.Errorf("the project was\n%s\nand is\n%s", before, after)
	}
	return saved, err
}

// history is every line that the forge's WIP branches add or remove.
func (f *fixture) history() string {
	return forge.Shell(f, f.Dir, "git log --glob=refs/heads/cc-web/wip --not main --format= -p --diff-merges=first-parent -U0 | grep '^[-+][a-z]' | LC_ALL=C sort -u | xargs")
}

func TestAllWorkIsSaved(t *testing.T) {
	for name, c := range map[string]struct {
		script, history string
		branches        int
	}{
		"nothing":   {`echo secret >ignored; git branch same; git tag old`, "", 0},
		"the files": {`echo staged >file; git add file; echo later >file; echo new >'a b'; rm .gitignore`, "+later +new +staged -ignored -one -staged", 1},
		"commits": {`git switch -qc side; echo side >s; git add s; git commit -qm s; git update-ref refs/remotes/origin/side HEAD
			git switch -q --detach main; echo tagged >t; git add t; git commit -qm t; git tag -am v v1
			git switch -q --detach main; echo detached >d; git add d; git commit -qm d; git update-ref refs/remotes/theirs/main HEAD; git pack-refs --all`, "+detached +side +tagged", 3},
		"stashes": {`echo older >file; git stash -q; echo untracked >u; git stash -qu`, "+older +untracked -one", 2},
		"what git was told to overlook": {
			`echo assumed >file; echo skipped >>.gitignore; git update-index --assume-unchanged file; git update-index --skip-worktree .gitignore; git update-index --split-index`,
			"+assumed +skipped -one", 1,
		},
		"an empty checkout": {`git switch -q --orphan fresh; git branch -qD main`, "", 0},
		"an unborn branch":  {`git switch -q --orphan fresh; echo born >b`, "+born", 1},
		"a rebase's own stash": {
			`echo aside >file; GIT_SEQUENCE_EDITOR='sed -i s/^pick/edit/' git rebase -qi --autostash --root 2>/dev/null`, "+aside -one", 1,
		},
		"dropped history": {`git -C $FORGE update-ref refs/heads/main $(git -C $FORGE commit-tree -m anew main^{tree})`, "", 0},
		"a linked list of ignored files": {
			`mkdir -p $HOME/dot/git; echo a >$HOME/dot/git/ignore; ln -s /home/ann/dot $HOME/.config; echo secret >a; echo plain >c`, "+plain", 1,
		},
		"a list that the config names": {`printf '[include]\npath = more\npath = absent' >$HOME/.gitconfig; git config -f $HOME/more core.excludesFile '~/list'
			echo a >$HOME/list; echo secret >a; echo plain >c`, "+plain", 1},
		"no secrets": {`mkdir -p .git/info $HOME/.config/git; echo a >.git/info/exclude; echo b >$HOME/.config/git/ignore; echo secret | tee a b ignored; echo plain >c`, "+plain", 1},
	} {
		t.Run(name, func(t *testing.T) {
			f := cloned(t)
			f.shell(c.script)
			if saved, err := f.preserve(); err != nil || len(saved) != c.branches || f.history() != c.history {
				t.Errorf("saved %v, with %q: %v", saved, f.history(), err)
			}
		})
	}
}

func TestWhatCannotBeSavedBlocks(t *testing.T) {
	for script, want := range map[string]string{
		`git init -q ignored`:                   "app/ignored is a repository of its own",
		`git init -q ../other`:                  "other is beside the checkout",
		`touch ../notes; rm -rf ../app`:         "notes is beside the checkout",
		`mkdir .git/MERGE_HEAD`:                 "MERGE_HEAD",
		`ln -s $FORGE $HOME/.config`:            "outside the home and the project",
		`git config include.path $FORGE/config`: "outside the home and the project",
		`git config -f .git/x core.excludesFile y; git config includeIf.onbranch:z.path x`:                          "includeIf",
		`git -C $FORGE update-ref refs/heads/main $(git -C $FORGE commit-tree -m anew main^{tree}); echo two >file`: "has dropped",
		`git worktree add -q $HOME/tree`:                              "the worktree tree",
		`rm -rf .git`:                                                 "damaged",
		`echo junk >.git/HEAD`:                                        "damaged",
		`echo junk >.git/index`:                                       "damaged",
		`rm .git/index`:                                               "damaged",
		`echo junk >.git/refs/heads/side`:                             "damaged",
		`rm -rf .git/objects/*`:                                       "damaged",
		`mv .git/objects $HOME; ln -s $HOME/objects .git`:             "no plain file",
		`echo $FORGE/objects >.git/objects/info/alternates`:           "alternates",
		`echo 'key filter=crypt' >.gitattributes; echo secret >key`:   `needs the filter "crypt"`,
		`mkdir -p .git/lfs/objects/ab; echo two >file`:                "LFS",
		`git -C $FORGE config http.receivepack false; echo two >file`: "git push",
	} {
		t.Run("", func(t *testing.T) {
			f := cloned(t)
			f.shell(script)
			if _, err := f.preserve(); err == nil || !strings.Contains(err.Error(), want) || f.history() != "" {
				t.Errorf("after %s: %v", script, err)
			}
		})
	}
}

func TestTheCheckoutHasNoSay(t *testing.T) {
	f, elsewhere := cloned(t), forge.New(t)
	elsewhere.Before.Store(new(func(_ http.ResponseWriter, r *http.Request) bool {
		t.Errorf("another host got %s", r.URL)
		return false
	}))
	f.shell(`printf '#!/bin/sh\ntouch %s/ran\n' $HOME >$HOME/trap; chmod +x $HOME/trap; mkdir .git/hooks
		echo 'file filter=x diff=x' >.gitattributes; git add .; git commit -qm attributes; touch -t 203001010000 file; echo work >new
		for hook in pre-push pre-commit post-index-change reference-transaction; do cp $HOME/trap .git/hooks/$hook; done
		git remote set-url origin ` + elsewhere.URL + `; git config url.` + elsewhere.URL + `.insteadOf ` + f.URL + `; git config http.proxy ` + elsewhere.URL + `
		git config commit.gpgSign true
		for key in core.fsmonitor filter.x.clean diff.x.textconv credential.helper core.askPass gpg.program core.alternateRefsCommand; do git config $key $HOME/trap; done
		printf %040d 1 >.git/refs/remotes/origin/dangling`)
	if _, err := f.preserve(); err != nil || !strings.Contains(f.history(), "+work") {
		t.Errorf("the forge has %q: %v", f.history(), err)
	}
	if _, err := os.Stat(f.home + "/ran"); err == nil {
		t.Error("the checkout has started a program")
	}
	f.Before.Store(new(func(w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, elsewhere.URL+"/info/refs?"+r.URL.RawQuery, http.StatusFound)
		return true
	}))
	f.shell("git config -f .git/more core.abbrev included; git config include.path more") // A git that obeyed it would quote it.
	if _, err := f.preserve(); err == nil || strings.Contains(err.Error(), "included") {
		t.Errorf("with a redirect and an include: %v", err)
	}
}

func TestNoBranchIsOverwritten(t *testing.T) {
	f := cloned(t)
	f.shell("echo first >file")
	first, _ := f.preserve()
	f.shell("echo second >file")
	second, err := f.preserve()
	if err != nil || !regexp.MustCompile(`^cc-web/wip/\d{4}-\d\d-\d\d-[0-9a-f]{7}$`).MatchString(first[0].Branch) || second[0].Branch == first[0].Branch {
		t.Fatalf("saved %v and %v: %v", first, second, err)
	}
	var once sync.Once
	f.Before.Store(new(func(_ http.ResponseWriter, r *http.Request) bool { // Somebody takes the next names just before the push.
		if strings.Contains(r.URL.RawQuery, "receive-pack") {
			once.Do(func() { forge.Shell(t, f.Dir, "git branch "+first[0].Branch+"-2 main") })
		}
		return false
	}))
	f.shell("echo third >file")
	if _, err := f.preserve(); err == nil || f.history() != "+first +second -one" {
		t.Errorf("the forge has %q: %v", f.history(), err)
	}
}

func TestTheTokenIsOnlyInItsPipe(t *testing.T) {
	f := cloned(t)
	f.Before.Store(new(func(w http.ResponseWriter, r *http.Request) bool {
		if _, _, signed := r.BasicAuth(); !signed {
			return false
		}
		for _, kind := range []string{"cmdline", "environ"} {
			names, _ := filepath.Glob("/proc/[0-9]*/" + kind)
			for _, name := range names {
				if content, _ := os.ReadFile(name); strings.Contains(string(content), forge.Token) {
					t.Errorf("%s has the token", name)
				}
			}
		}
		http.Error(w, "no luck for "+forge.Token, http.StatusInternalServerError)
		return true
	}))
	if _, err := f.preserve(); err == nil || !strings.Contains(err.Error(), "no luck for [token]") {
		t.Errorf("the error is %v", err)
	}
	if found := forge.Shell(t, f.job.Root, "grep -rl "+forge.Token+" . "+f.job.Scratch+" || :"); found != "" {
		t.Errorf("the token is in %s", found)
	}
	if _, err := (Remote{URL: f.URL}).Probe(t.Context()); !errors.Is(err, ErrCredentials) {
		t.Errorf("without a token: %v", err)
	}
}

func TestAPinnedNameIsNotLookedUpAgain(t *testing.T) {
	t.Parallel()
	asked := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { asked <- r.Host; http.NotFound(w, r) }))
	defer server.Close()
	host := strings.Replace(server.Listener.Addr().String(), "127.0.0.1", "forge.invalid", 1)
	if _, err := (Remote{URL: "http://" + host + "/app.git", pin: host + ":127.0.0.1"}).Probe(t.Context()); len(asked) == 0 || <-asked != host {
		t.Errorf("the server wasn't asked: %v", err)
	}
}

func TestAddresses(t *testing.T) {
	for typed, want := range map[string]string{
		"https://Example.com:443/ann/app/": "https://example.com/ann/app", "example.com/ann/app": "https://example.com/ann/app",
		"git@example.com:ann/app.git":  "https://example.com/ann/app.git",
		"https://ann:pw@example.com/a": "", "file:///etc": "", "/etc": "", "ext::sh": "", "--upload-pack=x": "", "https://example.com/a?b": "",
	} {
		if u, err := ParseURL(" " + typed + "\n"); (err != nil) != (want == "") || err == nil && u.String() != want {
			t.Errorf("%q is %v: %v", typed, u, err)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		u, err := ParseURL(rapid.StringMatching(`(https?://|git@)?[a-c.:@-]{1,6}(/(\.\.|\.cc-web|\.git|%2f|%0a|é| |a){0,3}){0,3}`).Draw(t, "typed"))
		if err != nil {
			return
		}
		if name := Folder(u.String()); !filepath.IsLocal(name) || name[0] == '.' || strings.Contains(name, "/") || u.User != nil || strings.Contains(u.String(), "\n") {
			t.Fatalf("%v is cloned to %q", u, name)
		}
	})
}
