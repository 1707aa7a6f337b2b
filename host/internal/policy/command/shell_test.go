package command_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/reef/reef/host/internal/policy/command"
	"github.com/reef/reef/internal/testkit"
)

// scratch is a folder whose PATH holds only markers, which record that they ran, and a few wrappers.
type scratch struct{ root string }

func newScratch(t *testing.T) scratch {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	testkit.Must(t, err)
	for _, dir := range []string{"bin", "ws/sub"} {
		testkit.Must(t, os.MkdirAll(filepath.Join(root, dir), 0o700))
	}
	for _, name := range []string{"m1", "m2", "m3", "m4", "m5", "m6"} {
		testkit.Must(t, os.WriteFile(filepath.Join(root, "bin", name), []byte("#!/bin/sh\necho "+name+" >&9\n"), 0o700))
	}
	for _, name := range []string{"env", "xargs", "find", "nice", "sh", "bash"} {
		program, err := exec.LookPath(name)
		if err != nil {
			t.Skipf("%s is not installed", name)
		}
		testkit.Must(t, os.Symlink(program, filepath.Join(root, "bin", name)))
	}
	return scratch{root}
}

func (s scratch) place(posix bool) command.Place {
	return command.Place{Dir: s.root + "/ws", Home: s.root + "/ws", POSIX: posix}
}

// run returns the markers that line started and the files that it made. The markers write to a pipe,
// which stays open until the last background job has ended.
func (s scratch) run(t rapid.TB, shell, line string) (ran, made []string) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, shell, "-c", "exec 9>&1 >/dev/null\n"+line)
	cmd.Dir, cmd.Env = s.root+"/ws", []string{"PATH=" + s.root + "/bin", "HOME=" + s.root + "/ws"}
	cmd.WaitDelay = time.Minute
	out, _ := cmd.Output() // Many lines fail, and that is part of the test.
	testkit.Must(t, ctx.Err())
	for _, pattern := range []string{"/ws/out*", "/ws/sub/out*"} {
		names, err := filepath.Glob(s.root + pattern)
		testkit.Must(t, err)
		for _, name := range names {
			made = append(made, name)
			testkit.Must(t, os.Remove(name))
		}
	}
	return strings.Fields(string(out)), made
}

// expand draws one line from a grammar. In its rules, C is a command, M a marker's name, and Q a quoted command.
func expand(t *rapid.T, symbol rune, depth int, bash bool) string {
	var rules []string
	switch {
	case symbol == 'Q':
		quoted, err := command.Quote([]string{expand(t, 'C', depth, bash)})
		testkit.Must(t, err)
		return quoted
	case symbol == 'M':
		rules = []string{"m1", "m2", `'m'3`, `"m4"`, `\m5`, "m\\\n6", "$x", `"${y}"`, "${x%?}1"}
		if bash {
			rules = append(rules, `$'\x6d2'`, `m{3,4}`, `{m5,a}`)
		}
	case depth <= 0:
		rules = []string{
			"M", "M a 'b; m6'", "x=m3", "y=m4; M", "x=m5 M", "false", "M > out1", "M >> out$x", "cd sub", "env A=1 M", "nice -n 1 M",
			"echo a | xargs M", `find . -prune -exec M {} \;`, "command M", "M # m6\n:", "set -- m2 m6; shift; $1", "export x=m6",
		}
	default:
		rules = []string{
			"C; C", "C && C", "C || C", "{ C; } | { C; }", "C\nC", "{ C; } & C", "( C )", "! { C; }", "{ C; } > out2",
			"if C; then C; else C; fi", "for x in m2 m5; do C; done", "for y in m3 m6; do C && break; C; done",
			"for i in 1 2; do C || continue; C; done", "n#=; while C && [ -z \"$n#\" ]; do n#=1; C; done", "case a in (b) C;; (a) C;; esac",
			"f#() { C; }; C; f#", "f#() { local x=m4; C || return; $1; }; f# M; C", `echo "$( C )"`, "echo `M`", ": ${u:-$( C )}",
			"z=$( C )", ": <<E\n$(M)\nE\nC", "eval Q", "sh -c Q", "trap Q 0; C", "C",
		}
		if bash {
			rules = append(rules, ": <( C )", ": <<< $( C )", "[[ -n $( C ) ]]", "bash -c Q", "time { C; }",
				"for ((n#=0; n#<2; n#++)); do C; done", `v=(M a); "${v[@]}"`, "case a in (a) C;& (b) C;; esac")
		}
	}
	var line strings.Builder
	rule := rules[rapid.Uint64().Draw(t, "rule")*0x9e3779b97f4a7c15>>32%uint64(len(rules))] // An even spread.
	// Names differ by depth, so that no function calls itself and no loop resets another's counter.
	rule = strings.NewReplacer("f#", "f"+string(rune('a'+max(depth, 0))), "n#", "n"+string(rune('a'+max(depth, 0)))).Replace(rule)
	for _, r := range rule {
		if strings.ContainsRune("CMQ", r) {
			line.WriteString(expand(t, r, depth-1, bash))
		} else {
			line.WriteRune(r)
		}
	}
	return line.String()
}

func TestNothingRunsUnseen(t *testing.T) {
	for _, shell := range []string{"bash", "dash"} {
		t.Run(shell, func(t *testing.T) {
			if _, err := exec.LookPath(shell); err != nil {
				t.Skipf("%s is not installed", shell)
			}
			s := newScratch(t)
			var lines, checked int
			rapid.Check(t, func(t *rapid.T) {
				line := "x=m1 y=m2; " + expand(t, 'C', rapid.IntRange(1, 3).Draw(t, "depth"), shell == "bash")
				found, err := command.Analyze(line, s.place(shell == "dash"))
				if lines++; err != nil || len(found.Unknowns) > 0 {
					return
				}
				ran, made := s.run(t, shell, line)
				if missed := unseen(found, ran, made); len(missed) > 0 {
					t.Fatalf("%s\nmissed %v in: %s", line, missed, summary(found))
				}
				if len(ran) > 0 {
					checked++
				}
			})
			if t.Logf("%d of %d lines had no unknown and ran a marker", checked, lines); checked*2 < lines {
				t.Error("that is too few to check anything")
			}
		})
	}
}

func unseen(found command.Analysis, ran, made []string) []string {
	return slices.Concat(
		slices.DeleteFunc(ran, func(name string) bool {
			return slices.ContainsFunc(found.Programs, func(p command.Program) bool { return p.Name == name })
		}),
		slices.DeleteFunc(made, func(name string) bool {
			return slices.ContainsFunc(found.Paths, func(p command.Path) bool {
				fits, _ := filepath.Match(p.Name, name)
				return p.Write && (p.Glob && fits || filepath.Clean(p.Name) == name)
			})
		}),
	)
}

func TestQuoteSurvivesShells(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOf(rapid.RuneFrom([]rune("a =~#*?[]{},.!$`'\"\\\n\r\t;&|<>()é-")))
		args := rapid.SliceOfN(text, 1, 5).Draw(t, "args")
		line, err := command.Quote(append([]string{"printf", `%s\0`}, args...))
		testkit.Must(t, err)
		for _, shell := range []string{"bash", "sh"} {
			if _, err := exec.LookPath(shell); err != nil {
				continue
			}
			out, err := exec.Command(shell, "-c", line).Output()
			if want := strings.Join(args, "\x00") + "\x00"; err != nil || string(out) != want {
				t.Fatalf("%s -c %q: got %q, %v", shell, line, out, err)
			}
		}
	})
}

func TestQuoteRefuses(t *testing.T) {
	for _, argv := range [][]string{nil, {"echo", "a\x00"}} {
		if line, err := command.Quote(argv); err == nil {
			t.Errorf("Quote(%q) = %q, want an error", argv, line)
		}
	}
}
