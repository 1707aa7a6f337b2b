// Command typecheck finds what wouldn't compile for other platforms, in seconds where compiling their libraries takes minutes.
//
//	typecheck 'windows/amd64 linux/arm' [build flags] PACKAGE...
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	if len(os.Args) < 3 {
		fmt.Fprintln(os.Stderr, "usage: typecheck PLATFORMS [build flags] PACKAGE...")
		os.Exit(2)
	}
	c, status := checker{positions: token.NewFileSet(), parsed: map[string]*ast.File{}}, 0
	for platform := range strings.FieldsSeq(os.Args[1]) {
		if err := c.check(platform, os.Args[2:]); err != nil {
			fmt.Fprintf(os.Stderr, "%s:\n%v\n", platform, err)
			status = 1
		}
	}
	os.Exit(status)
}

// listed is what `go list` says of a package.
type listed struct {
	ImportPath, Dir string
	GoFiles         []string
	ImportMap       map[string]string
	Module          struct{ Main bool }
}

// checker parses each file once for all platforms.
type checker struct {
	positions *token.FileSet
	parsed    map[string]*ast.File
}

func (c checker) check(platform string, args []string) error {
	goos, goarch, _ := strings.Cut(platform, "/")
	list := exec.Command("go", append([]string{"list", "-deps", "-json=ImportPath,Dir,GoFiles,ImportMap,Module"}, args...)...)
	list.Env, list.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch), os.Stderr
	out, err := list.Output()
	if err != nil {
		return err
	}
	var problems []error
	checked := map[string]*types.Package{}
	for packages := json.NewDecoder(bytes.NewReader(out)); packages.More(); { // Each comes after those that it imports.
		var p listed
		if err := packages.Decode(&p); err != nil {
			return err
		}
		files, err := c.parse(p)
		if err != nil {
			return err
		}
		config := types.Config{
			IgnoreFuncBodies: !p.Module.Main,
			Sizes:            types.SizesFor("gc", goarch),
			Importer:         importer{checked, p.ImportMap},
			Error:            func(err error) { problems = append(problems, err) },
		}
		checked[p.ImportPath], _ = config.Check(p.ImportPath, c.positions, files, nil) // Error has been told.
	}
	return errors.Join(problems...)
}

func (c checker) parse(p listed) (files []*ast.File, err error) {
	for _, name := range p.GoFiles {
		path := filepath.Join(p.Dir, name)
		if c.parsed[path] == nil {
			if c.parsed[path], err = parser.ParseFile(c.positions, path, nil, parser.SkipObjectResolution); err != nil {
				return nil, err
			}
		}
		files = append(files, c.parsed[path])
	}
	return files, nil
}

type importer struct {
	checked  map[string]*types.Package
	vendored map[string]string
}

func (i importer) Import(path string) (*types.Package, error) {
	if path == "unsafe" {
		return types.Unsafe, nil
	}
	if vendored, ok := i.vendored[path]; ok {
		path = vendored
	}
	return i.checked[path], nil
}
