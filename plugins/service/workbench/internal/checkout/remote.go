package checkout

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"regexp"
	"strings"
	"time"
)

const (
	probeTime = 15 * time.Second
	// workTime is for a clone, or for saving work.
	workTime = 30 * time.Minute
)

var (
	// ErrCredentials is for a repository that wants a token, or another one.
	ErrCredentials = errors.New("the repository wants a token")
	// ErrUnreachable leaves open whether there is any work to save.
	ErrUnreachable = errors.New("the repository can't be reached")
)

// Remote is a repository, and how to sign in there.
type Remote struct {
	URL             string
	Username, Token string
	// pin has the host's addresses, if they were checked.
	pin string
}

// ParseURL gives an address its one form. It takes one without a scheme, and git@host:path, for https. Its error never quotes it.
func ParseURL(typed string) (*url.URL, error) {
	typed = regexp.MustCompile(`^git@([^:/]+):`).ReplaceAllString(strings.TrimSpace(typed), "$1/")
	if !strings.Contains(typed, "://") {
		typed = "https://" + typed
	}
	u, err := url.Parse(typed)
	switch {
	case err != nil || len(typed) > 2000 || u.Scheme != "https" && u.Scheme != "http" || !regexp.MustCompile(`^[\w:][\w.:-]*$`).MatchString(u.Hostname()):
		return nil, errors.New("a repository's address is http or https, such as https://github.com/owner/name")
	case u.User != nil:
		return nil, errors.New("the address must hold no name or password; add a token for its host instead")
	case strings.ContainsAny(typed, "?#"):
		return nil, errors.New("the address must have no query and no fragment")
	}
	u.Host = strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"https": ":443", "http": ":80"}[u.Scheme])
	u.Path, u.RawPath = strings.TrimRight(u.Path, "/"), ""
	return u, nil
}

// Folder is the name of a repository's checkout.
func Folder(address string) string {
	name := regexp.MustCompile(`[^\w.-]+`).ReplaceAllString(strings.TrimSuffix(path.Base(address), ".git"), "-")
	if name = strings.Trim(name, ".-"); name == "" || len(name) > 100 {
		return "repository"
	}
	return name
}

// credentials is a pipe that holds git's answer. No token travels in the clear.
func (r Remote) credentials() (*os.File, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	if r.Token != "" && strings.HasPrefix(r.URL, "https://") {
		_, err = fmt.Fprintf(writer, "username=%s\npassword=%s\n", r.Username, r.Token)
	}
	return reader, err
}

func (r Remote) redact(text string) string {
	if r.Token == "" {
		return text
	}
	return strings.NewReplacer(r.Token, "[token]", base64.StdEncoding.EncodeToString([]byte(r.Username+":"+r.Token)), "[token]").Replace(text)
}

// Probe gives the address at which the repository answers. No redirect is followed, and some hosts have one that adds ".git".
func (r Remote) Probe(ctx context.Context) (string, error) {
	ctx, cancel := limited(ctx, probeTime)
	defer cancel()
	_, err := newGit(r).run(ctx, "", "ls-remote", "--", r.URL, "HEAD")
	switch {
	case err == nil:
		return r.URL, nil
	case regexp.MustCompile(`could not read Username|Authentication failed|error: 40[13]`).MatchString(err.Error()):
		return "", fmt.Errorf("%w: %w", ErrCredentials, err)
	case strings.Contains(err.Error(), "error: 30") && !strings.HasSuffix(r.URL, ".git"):
		r.URL += ".git"
		return r.Probe(ctx)
	}
	return "", err
}

// Clone makes a checkout in a folder that no user can reach yet, and gives what [Job] wants as Cloned.
func (r Remote) Clone(ctx context.Context, dir string) (string, error) {
	ctx, cancel := limited(ctx, workTime)
	defer cancel()
	g := newGit(r)
	if _, err := g.run(ctx, "", "clone", "--quiet", "--template=", "--", r.URL, dir); err != nil {
		return "", err
	}
	g.dir = dir
	return g.run(ctx, "", "rev-list", "--no-walk", "--all")
}
