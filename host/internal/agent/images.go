package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reef/reef/host/internal/gate"
	"github.com/reef/reef/host/internal/picture"
	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/proto/dial"
	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/reefv1"
)

// maxImageBytes, for all of a message's images, leaves room in a request to the provider for the rest.
const maxImageBytes = reefv1.MaxMessageSize / 2

// cutMarkers takes the image markers out of what a person typed, before anything stores or logs the text.
func (in *Input) cutMarkers() {
	if in.Unattended || in.Outside || in.Piped {
		return
	}
	in.Text, in.marked = picture.Cut(in.Text)
	for _, message := range in.Earlier {
		message.Text, _ = picture.Cut(message.GetText())
	}
}

// loadImages adds the images that markers name to those that came with the message.
func (t *turn) loadImages(ctx context.Context, in *Input) error {
	limits := t.Config.Multimodal
	switch count := len(in.marked) + len(in.Images); {
	case count == 0:
		return nil
	case t.route.Preset.Blind:
		return reefv1.Lacks(reefv1.CanSee, "%s takes no images", t.route)
	case count > limits.Images():
		return fmt.Errorf("the message has %d images, and the limit is %d; send fewer, or raise multimodal.max_images, up to 16", count, limits.Images())
	}
	var images []*reefv1.Image
	for i, source := range in.marked {
		var image *reefv1.Image
		data, err := t.readImage(ctx, source)
		if err == nil {
			image, err = picture.From(data, limits.ImageBytes())
		}
		if err != nil {
			return fmt.Errorf("image %d (%s) can't be used: %w", i+1, source, err)
		}
		images = append(images, image)
	}
	in.Images, in.Outside = append(images, in.Images...), in.Outside || slices.ContainsFunc(in.marked, picture.Source.IsURL)
	total := 0
	for _, image := range in.Images {
		total += len(image.GetData())
	}
	if total > maxImageBytes {
		return fmt.Errorf("the message's images are larger than %d MB in all; send fewer at once", maxImageBytes>>20)
	}
	return nil
}

func (t *turn) readImage(ctx context.Context, source picture.Source) ([]byte, error) {
	call := &gate.Call{
		Subject: "the image " + source.String(), Detail: source.String,
		Request: policy.Request{Tool: "file_read", Effect: manifest.Reads, Builtin: true},
	}
	if source.IsURL() {
		call.Tool = "web_fetch"
	}
	switch {
	case source.IsData():
		return source.Decode()
	case t.Who.Role == policy.Guest:
		return nil, t.Gate.Refuse(t.Caller, call, "autonomy.guest_tools", "a guest can send an image only as a data URI")
	case source.IsURL():
		return t.fetchImage(ctx, call, string(source))
	}
	return t.openImage(ctx, call, source.Path())
}

// openImage reads a file as file_read would for the sender, except that the owner in private isn't held to the roots.
func (t *turn) openImage(ctx context.Context, call *gate.Call, name string) ([]byte, error) {
	path, err := t.Gate.Rules.Locate(name, t.Dir, false)
	if err != nil {
		return nil, err
	}
	if t.Who.Role != policy.Owner || t.From.Group {
		call.Paths = []policy.Path{path}
	} else if refusal := t.Gate.Rules.RefuseNamed(path.Real, t.Roots()); refusal != nil {
		return nil, t.Gate.Refuse(t.Caller, call, refusal.Rule, refusal.Reason)
	}
	if err := t.Gate.Clear(ctx, t.Caller, call); err != nil {
		return nil, err
	}
	return picture.ReadFile(cmp.Or(policy.RootOf(path.Real, call.Roots), path.Folder), path.Real, t.Config.Multimodal.ImageBytes())
}

func (t *turn) fetchImage(ctx context.Context, call *gate.Call, address string) ([]byte, error) {
	const key = "multimodal.allow_remote_fetch"
	if !t.Config.Multimodal.AllowRemoteFetch {
		return nil, t.Gate.Refuse(t.Caller, call, key, "fetching images is off; the owner can run `host config set "+key+" true`")
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	clearHop := func(address string) error { return t.clearURL(ctx, cancel, call.Tool, address, false) }
	if err := clearHop(address); err != nil {
		return nil, err
	}
	router := dial.Public("from which no image is fetched")
	router.Proxy = t.Config.ProxyOf("tool.web_fetch").Choose
	return picture.Fetcher{Router: router, Clear: clearHop}.Fetch(ctx, address, t.Config.Multimodal.ImageBytes())
}

// nameVision has the failure of a model that can't see say so in a form that scripts can match.
func nameVision(err error) error {
	const label = "capability=" + reefv1.CanSee
	if failure, _ := errors.AsType[*reefv1.Failure](err); failure.GetCapability() != reefv1.CanSee || strings.Contains(err.Error(), label) {
		return err
	}
	return reefv1.Lacks(reefv1.CanSee, "%v (%s); choose a model that sees images, or send the text alone", err, label)
}
