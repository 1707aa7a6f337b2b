package main

import (
	"context"
	"path"
	"strings"

	"github.com/reef/reef/proto/reefv1"
)

type fileInfo struct {
	Filename string `json:"filename"`
	Path     string `json:"path" doc:"Within the workspace"`
	Size     uint32 `json:"size"`
	Created  string `json:"created_time" doc:"The same as modified_time"`
	Modified string `json:"modified_time"`
}

type fileContent struct {
	Content string `json:"content"`
}

// shelf is the prompt files in one folder of the workspace.
type shelf struct {
	*server
	folder string
}

func (s *server) fileRoutes(t table) {
	for _, one := range []struct{ root, folder, what string }{{"/agent/files", "", "prompt file"}, {"/agent/memory", "memory/", "daily note"}} {
		files := shelf{s, one.folder}
		route(t, "GET "+one.root, "List the "+one.what+"s", files.list)
		route(t, "GET "+one.root+"/{id}", "Read a "+one.what, files.read)
		route(t, "PUT "+one.root+"/{id}", "Write a "+one.what, files.write)
	}
}

// name adds the extension that CoPaw lets a client leave out.
func (s shelf) name(id string) string { return s.folder + strings.TrimSuffix(id, ".md") + ".md" }

func (s shelf) list(ctx context.Context, _ *nothing) ([]fileInfo, error) {
	list, err := s.control.ListPromptFiles(ctx, empty())
	files := []fileInfo{}
	for _, file := range list.GetFiles() {
		if folder, name := path.Split(file.GetName()); folder == s.folder && file.GetModified() != "" {
			files = append(files, fileInfo{name, file.GetName(), file.GetSize(), file.GetModified(), file.GetModified()})
		}
	}
	return files, err
}

func (s shelf) read(ctx context.Context, in *byID) (fileContent, error) {
	file, err := s.control.GetPromptFile(ctx, &reefv1.PromptFile{Name: s.name(in.ID)})
	if err == nil && file.GetModified() == "" {
		err = missing("there is no %s", file.GetName())
	}
	return fileContent{file.GetContent()}, err
}

func (s shelf) write(ctx context.Context, in *update[fileContent]) (flags, error) {
	_, err := s.control.SavePromptFile(ctx, &reefv1.PromptFile{Name: s.name(in.ID), Content: in.Body.Content})
	return flags{"written": true}, err
}
