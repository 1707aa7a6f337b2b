package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/reef/reef/plugins/service/installer/internal/archive"
	"github.com/reef/reef/plugins/service/installer/internal/console"
	"github.com/reef/reef/plugins/service/installer/internal/fetch"
	"github.com/reef/reef/plugins/service/installer/internal/index"
	"github.com/reef/reef/plugins/service/installer/internal/signing"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/proto/system"
)

const (
	passwordVariable = "REEF_KEY_PASSWORD" //nolint:gosec // A variable's name.

	aboutPack = `Pack a built plugin as a .tar.gz, sign it, and print its entry for an index.
DIR is the current folder by default, and its dist/ is used if that holds the plugin.
A key's password is asked for, or read from ` + passwordVariable + "."
)

func runPack(ctx context.Context, control reefv1.ControlClient, args []string) error {
	flags := pflag.NewFlagSet("plugins pack [DIR]", pflag.ContinueOnError)
	keyFile := flags.String("key", "", "sign with the minisign secret key in this `file`")
	newKey := flags.Bool("new-key", false, "first create the key that --key names, and its .pub")
	output := flags.StringP("output", "o", "", "the `file` to write (default NAME-VERSION.tar.gz)")
	platform := flags.String("platform", "", "the `OS/ARCH` that its program is built for, such as linux/arm64")
	if err := parseFlags(flags, args, aboutPack, 0, 1); err != nil {
		return err
	}
	dir, p, err := inspectProject(ctx, control, flags.Arg(0))
	if err != nil {
		return err
	}
	*output = cmp.Or(*output, p.GetName()+"-"+strings.ReplaceAll(p.GetVersion(), "/", "-")+".tar.gz")
	if !fetch.IsArchiveName(*output) || strings.HasSuffix(*output, ".zip") {
		return fmt.Errorf("the archive is a .tar.gz, so its name can't be %s", *output)
	}
	var key *signing.Secret
	if flags.Changed("key") || *newKey {
		if key, err = openKey(ctx, *keyFile, *newKey); err != nil {
			return err
		}
	}
	entry := index.Entry{
		Name: p.GetName(), Version: p.GetVersion(), Kind: p.GetKind(), Description: p.GetDescription(),
		Platform: *platform, URL: url.PathEscape(filepath.Base(*output)),
	}
	if entry.SHA256, err = writeArchive(ctx, dir, p.GetName(), *output); err != nil {
		return fmt.Errorf("%s can't be written: %w", *output, err)
	}
	if entry.Key, err = sign(*output, key, title(p)); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, `Its entry for an index's "plugins" list:`)
	return console.JSON(entry)
}

// inspectProject has the host check a plugin, so that nothing is packed that it would refuse.
func inspectProject(ctx context.Context, control reefv1.ControlClient, project string) (string, *reefv1.PluginInfo, error) {
	project, err := filepath.Abs(project)
	if err != nil {
		return "", nil, err
	}
	dir, err := pluginFolder(project, project)
	if err != nil {
		return "", nil, err
	}
	offer, err := control.InspectPlugin(ctx, &reefv1.Candidate{Dir: dir, Source: project})
	return dir, offer.GetPlugin(), err
}

func openKey(ctx context.Context, file string, create bool) (*signing.Secret, error) {
	password, given := os.LookupEnv(passwordVariable)
	if file == "" {
		return nil, errors.New("name the key's file with --key")
	}
	if !create {
		return signing.LoadSecret(file, func() (string, error) {
			if given {
				return password, nil
			}
			typed, err := console.Password(ctx, "Password of the key: ")
			if err != nil {
				return "", fmt.Errorf("%w; put it in %s", err, passwordVariable)
			}
			return typed, nil
		})
	}
	if !given && console.Interactive() {
		var err error
		if password, err = choosePassword(ctx); err != nil {
			return nil, err
		}
	}
	key, err := signing.NewSecret(file, password)
	if err != nil {
		return nil, err
	}
	protection := "encrypted"
	if password == "" {
		protection = "with no password"
	}
	fmt.Fprintf(os.Stderr, "Created the secret key %s, %s. Keep it private, and publish %s.\n", file, protection, signing.PublicPath(file))
	return key, nil
}

func choosePassword(ctx context.Context) (string, error) {
	password, err := console.Password(ctx, "Password for the new key (empty for none): ")
	if err != nil || password == "" {
		return "", err
	}
	again, err := console.Password(ctx, "The same again: ")
	if err == nil && again != password {
		err = errors.New("the passwords differ, so no key was made")
	}
	return password, err
}

// writeArchive replaces output in one step, and returns its sha256.
func writeArchive(ctx context.Context, dir, name, output string) (string, error) {
	files, hash := os.DirFS(dir), sha256.New()
	skip := func(entry string) bool { return isOutput(entry, name, output) || isSecretKey(files, entry) }
	err := system.Replace(output, 0o644, func(file *os.File) error {
		return archive.Pack(ctx, io.MultiWriter(file, hash), files, name, skip)
	})
	return hex.EncodeToString(hash.Sum(nil)), err
}

// isOutput recognizes what this or an earlier pack wrote into the plugin's own folder, temporary file included.
func isOutput(entry, plugin, output string) bool {
	base, own := path.Base(strings.TrimSuffix(entry, fetch.SignatureSuffix)), filepath.Base(output)
	return base == own || strings.HasPrefix(base, "."+own) || strings.HasPrefix(base, plugin+"-") && strings.HasSuffix(base, ".tar.gz")
}

func isSecretKey(files fs.FS, entry string) bool {
	if info, err := fs.Stat(files, entry); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<10 {
		return false
	}
	content, _ := fs.ReadFile(files, entry) // Packing it reports the error.
	if !signing.IsSecret(content) {
		return false
	}
	fmt.Fprintf(os.Stderr, "Left out %s, which is a secret key. Keep it outside the plugin's folder.\n", console.Line(entry))
	return true
}

// sign writes the archive's signature and returns the public key. Without a key it removes a stale signature.
func sign(output string, key *signing.Secret, comment string) (public string, err error) {
	beside := output + fetch.SignatureSuffix
	if key == nil {
		if err := os.Remove(beside); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		fmt.Fprintf(os.Stderr, "Wrote %s, not signed; --key FILE signs it.\n", console.Line(output))
		return "", nil
	}
	file, err := os.Open(output)
	if err != nil {
		return "", err
	}
	defer file.Close()
	signature, err := key.Sign(file, comment)
	if err != nil {
		return "", err
	}
	if err := system.WriteFile(beside, signature, 0o644); err != nil {
		return "", err
	}
	fmt.Fprintf(os.Stderr, "Wrote %s and %s. Publish them side by side.\n", console.Line(output), console.Line(beside))
	return key.Public(), nil
}
