package fetch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"

	"github.com/reef/reef/plugins/service/installer/internal/version"
	"github.com/reef/reef/proto/dial"
)

const latest = "latest"

// artifact is an OCI manifest whose layers are an archive and perhaps its signature, as `oras push` makes one.
type artifact struct{ registry.Reference }

func parseOCI(text string) (source, error) {
	reference, err := registry.ParseReference(strings.TrimPrefix(text, "oci://"))
	if err != nil {
		return nil, errors.New("an OCI reference is oci://REGISTRY/NAME[:TAG], with no password; `docker login` stores that")
	}
	return artifact{reference}, nil
}

func (a artifact) fetch(d *job) error {
	d.Source = "oci://" + a.Registry + "/" + a.Repository
	// Any other tag, such as "stable", is a line of versions.
	if tag := a.Reference.Reference; a.ValidateReferenceAsTag() == nil && tag != latest && !version.Valid(tag) {
		d.Source += ":" + tag
	}
	err := a.pull(d)
	if errors.Is(err, errdef.ErrNotFound) {
		return fmt.Errorf("the registry has no oci://%s; check its name and tag", a.Reference)
	}
	if err != nil {
		return fmt.Errorf("oci://%s can't be fetched: %w", a.Reference, withoutURL(err))
	}
	return nil
}

func (a artifact) pull(d *job) error {
	logins, err := credentials.NewStoreFromDocker(credentials.StoreOptions{})
	if err != nil {
		return err
	}
	repo := &remote.Repository{
		Reference: a.Reference,
		PlainHTTP: dial.IsLoopback((&url.URL{Host: a.Registry}).Hostname()),
		Client:    &auth.Client{Client: newClient(), Cache: auth.NewCache(), Credential: credentials.Credential(logins)},
	}
	layers, err := a.layers(d.ctx, repo)
	if err != nil {
		return err
	}
	packed, err := archiveLayer(layers)
	if err != nil {
		return err
	}
	err = readLayer(d.ctx, repo, packed, func(r io.Reader) error { return d.save(path.Base(a.Repository), r, packed.Size) })
	signature := slices.IndexFunc(layers, func(l ocispec.Descriptor) bool { return title(l) == title(packed)+SignatureSuffix })
	if err != nil || signature < 0 {
		return err
	}
	return readLayer(d.ctx, repo, layers[signature], d.saveSignature)
}

// layers are those of the reference's tag or digest, else of "latest", else of the highest version.
func (a artifact) layers(ctx context.Context, repo *remote.Repository) ([]ocispec.Descriptor, error) {
	_, data, err := oras.FetchBytes(ctx, repo, a.ReferenceOrDefault(), oras.DefaultFetchBytesOptions)
	if errors.Is(err, errdef.ErrNotFound) && a.Reference.Reference == "" {
		tags, _ := registry.Tags(ctx, repo) // Without them, the first error stands.
		if tags = slices.DeleteFunc(tags, func(tag string) bool { return !version.Valid(tag) }); len(tags) > 0 {
			_, data, err = oras.FetchBytes(ctx, repo, slices.MaxFunc(tags, version.Prefer), oras.DefaultFetchBytesOptions)
		}
	}
	if err != nil {
		return nil, err
	}
	var manifest ocispec.Manifest
	err = json.Unmarshal(data, &manifest)
	return manifest.Layers, err
}

func archiveLayer(layers []ocispec.Descriptor) (ocispec.Descriptor, error) {
	if len(layers) > 1 {
		layers = slices.DeleteFunc(slices.Clone(layers), func(l ocispec.Descriptor) bool { return !IsArchiveName(title(l)) })
	}
	if len(layers) != 1 {
		return ocispec.Descriptor{}, errors.New("it must have exactly one layer that is a .tar.gz or a .zip")
	}
	return layers[0], nil
}

func title(layer ocispec.Descriptor) string { return layer.Annotations[ocispec.AnnotationTitle] }

func readLayer(ctx context.Context, repo *remote.Repository, layer ocispec.Descriptor, read func(io.Reader) error) error {
	if err := layer.Digest.Validate(); err != nil {
		return err
	}
	blob, err := repo.Blobs().Fetch(ctx, layer)
	if err != nil {
		return err
	}
	defer blob.Close()
	checked := content.NewVerifyReader(blob, layer)
	if err := read(checked); err != nil {
		return err
	}
	return checked.Verify()
}
