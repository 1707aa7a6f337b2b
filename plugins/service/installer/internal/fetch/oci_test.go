package fetch

import (
	"bufio"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/crypto/bcrypt"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/reef/reef/internal/testkit"
)

// startRegistry runs Distribution, which admits only "me". It returns its address and its folder.
func startRegistry(t *testing.T) (host, dir string) {
	testkit.Need(t, "docker-registry")
	dir = t.TempDir()
	hash, err := bcrypt.GenerateFromPassword([]byte(secret), bcrypt.MinCost)
	config := fmt.Sprintf(`{version: 0.1, http: {addr: "127.0.0.1:0"}, storage: {filesystem: {rootdirectory: %q}},
  auth: {htpasswd: {realm: test, path: %q}}}`, dir, dir+"/users")
	testkit.Must(t, errors.Join(err, os.WriteFile(dir+"/users", append([]byte("me:"), hash...), 0o600), os.WriteFile(dir+"/config.yml", []byte(config), 0o600)))
	cmd := exec.CommandContext(t.Context(), "docker-registry", "serve", dir+"/config.yml")
	log, err := cmd.StderrPipe()
	testkit.Must(t, errors.Join(err, cmd.Start()))
	t.Cleanup(func() { _ = cmd.Wait() })
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if match := regexp.MustCompile(`listening on ([0-9.:]+)`).FindStringSubmatch(lines.Text()); match != nil {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return match[1], dir
		}
	}
	t.Fatal("the registry didn't start")
	return "", ""
}

// push stores files, given as names and contents in turn, as `oras push` does. It returns the manifest's digest.
func push(t *testing.T, host, tag string, files ...string) string {
	repo, err := remote.NewRepository(host + "/me/p")
	testkit.Must(t, err)
	repo.PlainHTTP = true
	repo.Client = &auth.Client{Credential: auth.StaticCredential(host, auth.Credential{Username: "me", Password: secret})}
	var options oras.PackManifestOptions
	for i := 0; i < len(files); i += 2 {
		layer, err := oras.PushBytes(t.Context(), repo, ocispec.MediaTypeImageLayer, []byte(files[i+1]))
		testkit.Must(t, err)
		layer.Annotations = map[string]string{ocispec.AnnotationTitle: files[i]}
		options.Layers = append(options.Layers, layer)
	}
	manifest, err := oras.PackManifest(t.Context(), repo, oras.PackManifestVersion1_1, "application/vnd.reef.plugin", options)
	testkit.Must(t, err)
	testkit.Must(t, repo.Tag(t.Context(), manifest, tag))
	return manifest.Digest.String()
}

func TestOCI(t *testing.T) {
	host, dir := startRegistry(t)
	tidy(t)
	t.Setenv("DOCKER_CONFIG", dir)
	at := "oci://" + host + "/me/p"
	first := push(t, host, "1.9.0", "p.tar.gz", string(packed(t, "1.9")))
	push(t, host, "1.10.0", "README.md", "text", "p.tar.gz", string(packed(t, "1.10")), "p.tar.gz.minisig", "signed")
	push(t, host, "2.0.0-rc1", "p.tar.gz", string(packed(t, "rc")))
	push(t, host, "edge", "p.tar.gz", string(packed(t, "edge")))
	push(t, host, "two", "a.zip", "a", "b.zip", "b")

	fails(t, at, "credential")
	login := base64.StdEncoding.EncodeToString([]byte("me:" + secret))
	testkit.Must(t, os.WriteFile(dir+"/config.json", fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, host, login), 0o600))
	if d := gives(t, at, "1.10", at); string(d.Signature) != "signed" {
		t.Errorf("the signature is %q", d.Signature)
	}
	gives(t, at+":1.9.0", "1.9", at)
	gives(t, at+"@"+first, "1.9", at)
	edge := gives(t, at+":edge", "edge", at+":edge")
	push(t, host, "latest", "p.tar.gz", string(packed(t, "latest")))
	gives(t, at, "latest", at)
	fails(t, at+":3.0.0", "check its name and tag")
	fails(t, at+":two", "exactly one layer")

	blob := filepath.Join(dir, "docker/registry/v2/blobs/sha256", edge.SHA256[:2], edge.SHA256, "data")
	testkit.Must(t, os.WriteFile(blob, make([]byte, len(packed(t, "edge"))), 0o600))
	fails(t, at+":edge", "mismatch")
}
