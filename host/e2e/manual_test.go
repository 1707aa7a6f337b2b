package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

var fencedBlock = regexp.MustCompile("(?ms)^ *```(\\w*)\n(.*?)^ *```$")

// page is one file of the manual: its prose, and its fenced blocks by language.
type page struct {
	path, prose string
	blocks      map[string][]string
}

func (f *fixture) page(path string) page {
	text, err := os.ReadFile(path)
	f.must(err)
	p := page{path, fencedBlock.ReplaceAllString(string(text), ""), map[string][]string{}}
	for _, block := range fencedBlock.FindAllStringSubmatch(string(text), -1) {
		p.blocks[block[1]] = append(p.blocks[block[1]], block[2])
	}
	return p
}

func (f *fixture) pages() (pages []page) {
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md", "examples/*/README.md", "sdk/*/README.md"} {
		paths, _ := filepath.Glob("../../" + pattern)
		if len(paths) == 0 {
			f.Fatalf("no page is named %s", pattern)
		}
		for _, path := range paths {
			pages = append(pages, f.page(path))
		}
	}
	return pages
}

// find returns the first group of each match in the prose. A pattern passes over text by matching it outside the group.
func (p page) find(pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(p.prose, -1) {
		if match[1] != "" {
			found = append(found, match[1])
		}
	}
	return found
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	f := newFixture(t, "")
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, p := range f.pages() {
		for _, link := range p.find("`[^`\n]+`|" + `\]\(([^):]+)\)`) {
			file, anchor, _ := strings.Cut(link, "#")
			target := p.path
			if file != "" {
				target = filepath.Join(filepath.Dir(p.path), file)
			}
			isAnchor := func(heading string) bool {
				return anchor == strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.ContainsFunc(f.page(target).find(`(?m)^#+ (.*)`), isAnchor) {
				t.Errorf("%s links to %s, which isn't there", p.path, link)
			}
		}
	}
}

func TestManualCommandsAndFlagsExist(t *testing.T) {
	f := newFixture(t, "")
	helps := map[string]string{}
	for _, p := range f.pages() {
		for _, script := range append(p.find("`((?:host|reef) [^`]+)`"), p.blocks["sh"]...) {
			parsed, err := syntax.NewParser().Parse(strings.NewReader(script), p.path)
			f.must(err)
			for node := range syntax.Preorder(parsed) {
				if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && slices.Contains([]string{"host", "reef"}, call.Args[0].Lit()) {
					if word := f.unknownWord(helps, call.Args[1:]); word != "" {
						t.Errorf("%s: --help doesn't know %s in:\n%s", p.path, word, script)
					}
				}
			}
		}
	}
}

// unknownWord follows a command line down the pages of --help, which it keeps in helps, and returns a word that they lack.
func (f *fixture) unknownWord(helps map[string]string, args []*syntax.Word) string {
	command := ""
	helpHas := func(pattern string) bool {
		if helps[command] == "" {
			help, _ := f.command(strings.Fields(command + " --help")...).Output() // An unknown command has none.
			helps[command] = string(help)
		}
		return regexp.MustCompile(pattern).MatchString(helps[command])
	}
	for i := 0; i < len(args); i++ {
		word, _, hasValue := strings.Cut(strings.Trim(args[i].Lit(), "[]"), "=")
		switch {
		case strings.HasPrefix(word, "-"):
			for flag := range strings.SplitSeq(word, "|") {
				if !helpHas(`[ \[]` + flag + `\b[^-]`) {
					return flag
				}
			}
			if !hasValue && helpHas(word+`(, \S+)? \w+  `) {
				i++
			}
		case word != strings.ToUpper(word) && helpHas(`\[command\]`):
			if command += " " + word; !helpHas(`Usage:\s+host` + command + `\b|Aliases:\n.*\b` + word + `\b`) {
				return word
			}
		}
	}
	return ""
}

func TestManualConfigsAreValid(t *testing.T) {
	f := newFixture(t, "")
	otherFormats, variable := regexp.MustCompile(`(?m)^(\[\[routes\]\]|\[skill\]|\[package\])$`), regexp.MustCompile(`\$\{\w+\}`)
	for _, p := range f.pages() {
		for _, config := range slices.DeleteFunc(p.blocks["toml"], otherFormats.MatchString) {
			f.write(filepath.Join(f.home, ".reef", "config.toml"), variable.ReplaceAllString(config, "value"))
			if out, err := f.command("config", "validate").CombinedOutput(); err != nil || !strings.Contains(string(out), "is valid") {
				t.Errorf("%s: %v\n%s\n%s", p.path, err, config, out)
			}
		}
	}
}
