package e2e

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content/file"
	"oras.land/oras-go/v2/registry/remote"

	"github.com/reef/reef/internal/testkit"
)

func TestInstallFromARegistry(t *testing.T) {
	testkit.Need(t, "docker-registry")
	s := newShop(t)
	name := s.startRegistry() + "/tide"
	s.publish("1.0.0", "", "--key", "author.key", "--new-key")
	s.push(name, "1.0.0")
	s.does(`(?s)good, by.*Installed tide 1\.0\.0`, "install", "oci://"+name+":1.0.0", "--key", "author.pub", "--yes")
	s.publish("1.1.0", "", "--key", "author.key")
	s.push(name, "1.1.0")
	s.does(`(?s)good, by.*Installed tide 1\.1\.0`, "update")
}

func (s *shop) startRegistry() (address string) {
	config := filepath.Join(s.home, "registry.yml")
	s.write(config, fmt.Sprintf(`{version: 0.1, http: {addr: "127.0.0.1:0"}, storage: {filesystem: {rootdirectory: %q}}}`, s.site))
	cmd := exec.CommandContext(s.Context(), "docker-registry", "serve", config)
	log, err := cmd.StderrPipe()
	s.must(errors.Join(err, cmd.Start()))
	s.Cleanup(func() { _ = cmd.Wait() })
	lines := bufio.NewScanner(log)
	for address == "" && lines.Scan() {
		_, address, _ = strings.Cut(lines.Text(), "listening on")
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return s.matches(address, `[0-9.:]+`)[0]
}

// push does what `oras push NAME:VERSION ARCHIVE SIGNATURE` does, with the same library.
func (s *shop) push(name, version string) {
	files, err := file.New(s.site)
	s.must(err)
	defer files.Close()
	var layers []ocispec.Descriptor
	for _, suffix := range []string{".tar.gz", ".tar.gz.minisig"} {
		layer, err := files.Add(s.Context(), "tide-"+version+suffix, "", "")
		s.must(err)
		layers = append(layers, layer)
	}
	manifest, err := oras.PackManifest(s.Context(), files, oras.PackManifestVersion1_1, oras.MediaTypeUnknownArtifact, oras.PackManifestOptions{Layers: layers})
	s.must(errors.Join(err, files.Tag(s.Context(), manifest, version)))
	repo, err := remote.NewRepository(name)
	s.must(err)
	repo.PlainHTTP = true
	_, err = oras.Copy(s.Context(), files, version, repo, version, oras.DefaultCopyOptions)
	s.must(err)
}
