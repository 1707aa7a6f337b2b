package source

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
)

// Workspace adds a folder's files to an agent, and the skills in its "skills". Skip has patterns, as for [path.Match],
// of the product's own state. A link is followed only to another of the files that are carried.
func Workspace(p *plan.Plan, agent *plan.Agent, dir string, skip ...string) {
	root, err := filepath.EvalSymlinks(dir)
	if errors.Is(err, fs.ErrNotExist) {
		p.Leave("the workspace "+dir, "it doesn't exist")
	}
	if Failed(p, dir, err) {
		return
	}
	Skills(p, agent, filepath.Join(root, "skills"), root)
	user, _ := os.UserHomeDir()
	user, _ = filepath.EvalSymlinks(user)
	w := walk{plan: p, root: root, skip: skip, shallow: Holds(root, user)}
	if w.shallow {
		p.Leave(dir, "this workspace holds your whole home folder, so only its Markdown files and memory/ are copied")
	}
	_ = filepath.WalkDir(root, w.visit) // It notes each failure, and goes on.
	if len(w.state) > 0 {
		p.Leave(strings.Join(w.state, ", ")+" (in "+dir+")", "the product's own state isn't copied as files. The settings, jobs, memories and conversations in it are counted above")
	}
	agent.Files = append(agent.Files, w.files...)
	agent.Files = append(agent.Files, w.linked()...)
}

type walk struct {
	plan         *plan.Plan
	root         string
	skip, state  []string
	shallow      bool
	files, links []plan.File
}

func (w *walk) visit(at string, entry fs.DirEntry, err error) error {
	rel, _ := filepath.Rel(w.root, at)
	file := plan.File{Path: filepath.ToSlash(rel), Source: at}
	switch {
	case err != nil:
		Failed(w.plan, at, err)
	case at == w.root:
	case w.skips(file.Path, entry):
		if entry.IsDir() {
			return fs.SkipDir
		}
	case entry.Type().IsRegular():
		w.files = append(w.files, file)
	case entry.Type() == fs.ModeSymlink:
		w.links = append(w.links, file)
	case !entry.IsDir():
		w.plan.Leave(at, "it is a pipe, a socket or a device")
	}
	return nil
}

func (w *walk) skips(name string, entry fs.DirEntry) bool {
	switch {
	case name == "skills":
		return true
	case slices.ContainsFunc(w.skip, func(pattern string) bool { matched, _ := path.Match(pattern, name); return matched }):
		w.state = append(w.state, name)
		return true
	case w.shallow && name == entry.Name():
		return name != "memory" && path.Ext(name) != ".md"
	}
	holdsKeys := slices.Contains([]string{".ssh", ".gnupg", ".aws", ".reef", ".zeroclaw", ".picoclaw", ".openclaw", ".copaw", ".copaw.secret"}, entry.Name())
	if holdsKeys {
		w.plan.Leave(filepath.Join(w.root, name), "it holds keys, which don't belong in a workspace")
	}
	return holdsKeys
}

func (w *walk) linked() (files []plan.File) {
	carried := make(map[string]bool, len(w.files))
	for _, file := range w.files {
		carried[file.Source] = true
	}
	for _, link := range w.links {
		if target, _ := filepath.EvalSymlinks(link.Source); carried[target] {
			files = append(files, plan.File{Path: link.Path, Source: target})
		} else {
			w.plan.Leave(link.Source, "it is a link, and not to another file of the workspace")
		}
	}
	return files
}

// Drop takes a file of the workspace out of the plan, and lists it.
func Drop(p *plan.Plan, agent *plan.Agent, name, why string) {
	if i := slices.IndexFunc(agent.Files, func(file plan.File) bool { return file.Path == name }); i >= 0 {
		p.Leave(agent.Files[i].Source, why)
		agent.Files = slices.Delete(agent.Files, i, i+1)
	}
}

// FileText is "" for a file that the agent lacks. The applier tells of one that can't be read.
func FileText(agent *plan.Agent, name string) string {
	var text []byte
	if i := slices.IndexFunc(agent.Files, func(file plan.File) bool { return file.Path == name }); i >= 0 {
		text, _ = Text(agent.Files[i].Source)
	}
	return string(text)
}

// Skills adds each folder in dir that is a skill. One that links to a place outside root is left out.
func Skills(p *plan.Plan, agent *plan.Agent, dir, root string) {
	entries, err := os.ReadDir(dir)
	Failed(p, dir, err)
	for _, entry := range entries {
		folder := filepath.Join(dir, entry.Name())
		if !Exists(filepath.Join(folder, "SKILL.md")) && !Exists(filepath.Join(folder, "SKILL.toml")) {
			p.Leave(folder, "it is no folder with a SKILL.md or SKILL.toml")
		} else if resolved, err := Inside(root, folder); err != nil {
			p.Leave(folder, "it links to a place outside the source; if you trust that, add it with `host skills install`")
		} else {
			agent.Skills = append(agent.Skills, resolved)
		}
	}
}

// Failed reports whether there is an error, and lists it unless there was simply nothing to read.
func Failed(p *plan.Plan, what string, err error) bool {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		p.Leave(what, err.Error())
	}
	return err != nil
}
