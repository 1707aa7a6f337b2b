package policy

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/policy/command"
)

// maxMatches is how many files of a pattern are judged one by one.
const maxMatches = 20_000

// utilities count as listed while allowed_commands is unset, wherever the analysis finds that they only read.
const utilities = `printf seq expr sleep true false test [ which basename dirname realpath readlink stat file du tree nproc uname whoami id mktemp
	sort uniq cut tr paste join comm column nl tac rev fold fmt expand unexpand diff cmp egrep fgrep rg jq sed awk xargs
	base64 od xxd hexdump strings cksum md5sum sha1sum sha256sum sha512sum shasum`

// Inspect works out what a shell line would do if it ran in dir.
func (r *Rules) Inspect(line, dir string, roots []string) (Command, error) {
	if r.site.ForeignShell {
		return r.unread(line, dir), nil
	}
	confined := r.confinement(roots)
	analysis, err := command.Analyze(line, command.Place{
		Dir: dir, Home: r.places().home, OwnTemp: confined != nil, POSIX: r.site.Container || r.findProgram("bash", dir) == "",
	})
	if err != nil {
		return Command{}, err
	}
	c := Command{Line: line, Dir: dir, URLs: analysis.URLs, Unknowns: analysis.Unknowns, Confined: confined != nil}
	for _, program := range analysis.Programs {
		c.Programs = append(c.Programs, r.identifyProgram(program, dir))
	}
	for _, named := range analysis.Paths {
		names := []string{named.Name}
		if named.Glob {
			names = expand(named.Name, func(folder string) bool { return r.Holds(folder, roots) || confined.excuses(folder, named) })
		}
		if len(names) > maxMatches {
			names, c.Unknowns = names[:1], append(c.Unknowns, command.Unknown{Hides: command.AnInput, What: "a pattern matches too many files to check"})
		}
		for _, name := range names {
			switch path, err := r.Locate(name, dir, named.Write); {
			case errors.Is(err, errTooLong): // No program can open it, so it is text.
			case err != nil:
				return Command{}, fmt.Errorf("%s: %w", name, err)
			case !confined.excuses(path.Real, named):
				c.Paths = append(c.Paths, path)
			}
		}
	}
	return c, nil
}

// unread assumes the worst of a line that no POSIX shell will run, so that it is asked about each time, at every level.
func (r *Rules) unread(line, dir string) Command {
	return Command{
		Line: line, Dir: dir,
		Programs: []Program{{Program: command.Program{Name: "cmd.exe", Network: true}, Listed: true}},
		Unknowns: []command.Unknown{
			{Hides: command.AProgram, What: "Reef can't read the lines of cmd.exe"},
			{Hides: command.AnOutput, What: "it may change any of your files"},
		},
	}
}

// expand gives the folder in which a pattern starts and, if that may be read, the pattern's matches.
func expand(pattern string, mayRead func(folder string) bool) []string {
	var fixed strings.Builder
	for i := 0; i < len(pattern) && !strings.ContainsRune("*?[", rune(pattern[i])); i++ {
		if pattern[i] == '\\' && i+1 < len(pattern) {
			i++
		}
		fixed.WriteByte(pattern[i])
	}
	folder, _ := filepath.Split(fixed.String())
	if !mayRead(resolveOrKeep(folder)) {
		return []string{folder}
	}
	matches, _ := filepath.Glob(pattern) // The shell takes a malformed pattern for a plain name in that folder.
	return append([]string{folder}, matches...)
}

// identifyProgram matches a program against allowed_commands. A name in the list stands
// for what PATH finds under it, never for another file of that name.
func (r *Rules) identifyProgram(p command.Program, dir string) Program {
	file := r.findProgram(p.Name, dir)
	// A relative name is never the same file as another: the line may have changed folder first.
	anchored := !strings.Contains(p.Name, "/") || filepath.IsAbs(p.Name) && !strings.Contains(p.Name, "..")
	listed := slices.ContainsFunc(r.autonomy.AllowedCommands, func(entry string) bool {
		// A multi-call binary is a different program under each name.
		sameName := filepath.Base(entry) == filepath.Base(p.Name)
		return entry == "*" || entry == p.Name || anchored && sameName && file != "" && r.findProgram(entry, dir) == file
	})
	listed = listed || !r.listIsFinal && p.Reads && slices.Contains(strings.Fields(utilities), p.Name)
	p.Name = strings.Replace(p.Name, command.Temp, "$TMPDIR", 1)
	return Program{Program: p, Listed: listed, Self: file != "" && r.reach(file, nil) == protected}
}

// findProgram resolves the file that a name would start, or gives "".
func (r *Rules) findProgram(name, dir string) string {
	if strings.Contains(name, "/") {
		return resolveOrKeep(config.ExpandPath(name, dir))
	}
	for _, folder := range filepath.SplitList(r.site.SearchPath) {
		if info, err := os.Stat(filepath.Join(folder, name)); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return resolveOrKeep(filepath.Join(folder, name))
		}
	}
	return ""
}
