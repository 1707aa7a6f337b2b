package e2e

import (
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/plugins/channel/telegram/telegramtest"
	"github.com/reef/reef/proto/reefv1"
	"github.com/reef/reef/sdk/plugintest/modelserver"
)

const aPNG, aGIF = "\x89PNG\r\n\x1a\n and some pixels", "GIF89a and a few other pixels"

var gifMarker = "[IMAGE:data:image/png;base64," + base64.StdEncoding.EncodeToString([]byte(aGIF)) + "]"

// saw checks the images of the newest message that the model was sent.
func (f *fixture) saw(want ...string) {
	f.Helper()
	requests := f.model.Requests()
	messages := requests[len(requests)-1].Messages
	var got []string
	for _, image := range messages[len(messages)-1].Images {
		got = append(got, image.MediaType, string(image.Data))
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		f.Errorf("the model saw %q, want %q", got, want)
	}
}

func TestImageMarkers(t *testing.T) {
	f := newFixture(t, "multimodal.max_images = 2\nobservability.runtime_trace_mode = 'full'", says("seen"), says("piped"), says("piped"))
	shot := filepath.Join(f.home, "my shot.jpg")
	f.write(shot, aPNG)
	f.host("agent", "-m", "What differs between [IMAGE:"+shot+"] and "+gifMarker+"?")
	f.saw("image/png", aPNG, "image/gif", aGIF)
	f.matches(f.lastMessage(), `\[Image 1: .*my shot.jpg\] and \[Image 2: pasted data\]\?$`)
	f.must(filepath.WalkDir(filepath.Join(f.home, ".reef"), func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), ";base64,") {
			t.Errorf("%s holds a data URI", path)
		}
		return err
	}))

	for _, args := range [][]string{{"agent", "-m", "Summarise"}, {"agent"}} {
		piped := f.command(args...)
		piped.Stdin = strings.NewReader("[IMAGE:" + shot + "]")
		f.must(piped.Run())
		f.saw()
	}
}

func TestImagesAreReadWithTheSendersRights(t *testing.T) {
	f := newFixture(t, "multimodal = {max_images = 0, max_image_size_mb = 0}")
	f.model.Respond(func(modelserver.Request) modelserver.Reply { return says("seen") })
	for _, name := range []string{"out.png", ".reef/own.png", ".reef/workspace/shared.png", ".reef/workspace/memory/private.png"} {
		f.write(filepath.Join(f.home, name), aPNG)
	}
	f.write(filepath.Join(f.workspace, "large.png"), aPNG+strings.Repeat(" ", 1<<20))
	f.write(filepath.Join(f.workspace, "text.png"), "words")
	f.must(os.Symlink("memory/private.png", filepath.Join(f.workspace, "link.png")))
	s := f.service()
	for _, test := range []struct {
		who        policy.Who
		text, want string
	}{
		{policy.Remote, "[IMAGE:../../out.png]", "^<nil>$"},
		{policy.Remote, "[IMAGE:../own.png]", "Reef's own files"},
		{policy.Remote, "[IMAGE:missing.png]", `image 1 \(missing.png\) can't be used: no such file`},
		{policy.Remote, "[IMAGE:memory]", "isn't a regular file"},
		{policy.Remote, "[IMAGE:large.png]", "larger than 1 MB"},
		{policy.Remote, "[IMAGE:text.png]", "isn't a PNG"},
		{policy.Remote, gifMarker + gifMarker, "the limit is 1"},
		{member, "[IMAGE:shared.png]", "^<nil>$"},
		{member, "[IMAGE:../../out.png]", "outside the workspace"},
		{member, "[IMAGE:link.png]", "owner's private file"},
		{guest, "[IMAGE:shared.png]", "only as a data URI"},
		{guest, gifMarker, "^<nil>$"},
	} {
		_, err := s.Ask(t.Context(), test.who, &reefv1.SendRequest{Text: test.text}, func(*reefv1.Event) {})
		f.matches(fmt.Sprint(err), test.want)
	}
	if got := len(f.model.Requests()); got != 3 {
		t.Errorf("the model got %d requests, want one for each image that was allowed", got)
	}
}

func TestAToolsPictureReachesAModelThatCanSee(t *testing.T) {
	look := calls("image_info", "path", "chart.png")
	f := newFixture(t, "", look, says("seen"), look, modelserver.Reply{Fault: modelserver.NoVision}, says("went on"))
	var chart strings.Builder
	f.must(png.Encode(&chart, image.NewGray(image.Rect(0, 0, 30, 20))))
	f.write(filepath.Join(f.workspace, "chart.png"), chart.String())
	f.matches(f.host("agent", "-m", "Look"), "seen")
	f.saw("image/png", chart.String())

	f.matches(f.host("agent", "-m", "Look again"), "went on")
	f.saw()
	f.matches(f.lastMessage(), `(?s)You can't see images.*30.+20`)
}

func TestImagesThatCantBeSent(t *testing.T) {
	f := newFixture(t, "", modelserver.Reply{Fault: modelserver.NoVision}, says("still here"))
	fails := func(text, want string) {
		t.Helper()
		out, err := f.command("agent", "--session", "s", "-m", text).CombinedOutput()
		if f.matches(string(out), want); err == nil {
			t.Errorf("%s succeeded", text)
		}
	}
	fails(gifMarker, "capability=vision")
	f.matches(f.host("agent", "--session", "s", "-m", "Never mind"), "still here")

	f.write(filepath.Join(f.home, ".ssh", "key.png"), aPNG)
	fails("[IMAGE:~/.ssh/key.png]", "credentials")

	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the image was fetched") }))
	defer server.Close()
	marker := "[IMAGE:" + server.URL + "/a.png]"
	fails(marker, "multimodal.allow_remote_fetch true")
	f.host("config", "set", "multimodal.allow_remote_fetch", "true")
	fails(marker, "private or local address")
	f.host("estop", "--level", "network-kill")
	fails(marker, "cut the network")
}

func TestPhotoInAChat(t *testing.T) {
	c := newChatFixture(t, "multimodal.max_image_size_mb = 1", "", says("a nice one"), says("too large"))
	c.daemon()
	post := func(data, reply string) {
		c.telegram.Post(theOwner, theOwner, telegramtest.Object{"caption": "Look", "photo": []telegramtest.Object{c.telegram.AddFile([]byte(data))}})
		c.telegram.AwaitText(theOwner, reply)
	}
	post(aPNG, "a nice one")
	c.saw("image/png", aPNG)
	c.has(c.matches(c.lastMessage(), `Attached: (\S+)`)[1], true)

	post(aPNG+strings.Repeat(" ", 1<<20), "too large")
	c.saw()
	c.matches(c.lastMessage(), `(?s)Attached: .*can't see that image: it is larger than 1 MB`)
}
