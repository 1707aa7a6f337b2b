package picture

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"image"
	"image/color"
	"image/png"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/image/bmp"
	"pgregory.net/rapid"

	"github.com/reef/reef/proto/dial"
)

func TestCut(t *testing.T) {
	for _, test := range []struct {
		text, want string
		sources    []Source
	}{
		{"no marker [here]", "no marker [here]", nil},
		{"[IMAGE:a.png] or [IMAGE: '/tmp/图 [1].png' ]?", "[Image 1: a.png] or [Image 2: /tmp/图 [1].png]?", []Source{"a.png", "/tmp/图 [1].png"}},
		{"[IMAGE:data:image/png;base64,AA\r\nAA] x", "[Image 1: pasted data] x", []Source{"data:image/png;base64,AA\r\nAA"}},
		{"[IMAGE:DATA:image/png;base64,AAAA", "[Image 1: pasted data]", []Source{"DATA:image/png;base64,AAAA"}},
		{"is `[IMAGE:path]` or [IMAGE:] or [IMAGE:a right", "is `[IMAGE:path]` or [IMAGE:] or [IMAGE:a right", nil},
	} {
		if got, sources := Cut(test.text); got != test.want || !slices.Equal(sources, test.sources) {
			t.Errorf("%q: got %q and %q", test.text, got, sources)
		}
	}
}

func TestCutKeepsTextThatNamesNoImage(t *testing.T) {
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{opening, "[", "]", "`", " ", "a", "data:", "\n"}))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(pieces.Draw(t, "pieces"), "")
		if got, sources := Cut(text); len(sources) == 0 && got != text || strings.Count(got, "[Image ") != len(sources) {
			t.Fatalf("got %q and %q", got, sources)
		}
	})
}

func TestSources(t *testing.T) {
	if data, err := Source("data:image/png;base64,aGVs\n bG8").Decode(); string(data) != "hello" || err != nil {
		t.Errorf("got %q and the error %v", data, err)
	}
	if _, err := Source("data:image/svg+xml,abcd").Decode(); err == nil {
		t.Error("data that isn't base64 was taken")
	}
	for _, source := range []Source{`/a\ b.png`, "file:///a%20b.png", "/a b.png"} {
		if got := source.Path(); got != "/a b.png" {
			t.Errorf("%s is the path %q", source, got)
		}
	}
}

func TestTypeComesFromContent(t *testing.T) {
	for data, want := range map[string]string{
		"\xff\xd8\xff\xe0": "image/jpeg", "GIF89a": "image/gif", "RIFF....WEBPVP8 ": "image/webp", "<svg/>": "", "": "", "BMW is a car": "",
	} {
		if got, err := From([]byte(data), 1<<20); got.GetMediaType() != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %v and the error %v", data, got, err)
		}
	}
	if _, err := From(append([]byte("GIF89a"), make([]byte, 1<<20)...), 1<<20); err == nil || !strings.Contains(err.Error(), "max_image_size_mb") {
		t.Errorf("a large image gave %v", err)
	}
}

func TestBMPBecomesPNG(t *testing.T) {
	red, drawn := color.RGBA{R: 255, A: 255}, image.NewRGBA(image.Rect(0, 0, 1, 1))
	drawn.Set(0, 0, red)
	var file bytes.Buffer
	if err := bmp.Encode(&file, drawn); err != nil {
		t.Fatal(err)
	}
	got, _ := From(file.Bytes(), 1<<20)
	if decoded, err := png.Decode(bytes.NewReader(got.GetData())); err != nil || got.GetMediaType() != "image/png" || decoded.At(0, 0) != red {
		t.Errorf("got %v and the error %v", got, err)
	}
	const widthAt = 18
	binary.LittleEndian.PutUint64(file.Bytes()[widthAt:], 30_000<<32|30_000)
	if _, err := From(file.Bytes(), 1<<20); err == nil || !strings.Contains(err.Error(), "save it as a PNG") {
		t.Errorf("a header that claims too much gave %v", err)
	}
}

// names has "web.test" at the test's server, which the test takes for public. "inner.test" is that too, and also at an address that isn't.
type names struct{}

func (names) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	server, inner := netip.MustParseAddr("127.0.0.1"), netip.IPv6Loopback()
	return map[string][]netip.Addr{"web.test": {server}, "inner.test": {server, inner}}[host], nil
}

func TestFetchChecksEveryHop(t *testing.T) {
	var reachedInner atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch to := r.URL.Query().Get("to"); {
		case strings.HasPrefix(r.Host, "inner"):
			reachedInner.Store(true)
		case to != "":
			http.Redirect(w, r, to, http.StatusFound)
		case r.URL.Path == "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case r.URL.Path == "/gone":
			http.NotFound(w, r)
		default:
			_, _ = w.Write([]byte("0123456789"))
		}
	}))
	defer server.Close()
	web, inner := strings.Replace(server.URL, "127.0.0.1", "web.test", 1), strings.Replace(server.URL, "127.0.0.1", "inner.test", 1)
	direct := Fetcher{Router: dial.Router{Dialer: dial.Dialer{Resolver: names{}, Admits: netip.Addr.Is4}}, Clear: func(address string) error {
		if strings.HasSuffix(address, "/stopped") {
			return errors.New("the gate says no")
		}
		return nil
	}}
	proxied := direct
	proxied.Proxy = func(*http.Request) (*url.URL, error) { return url.Parse(server.URL) }
	for _, fetcher := range []Fetcher{direct, proxied} {
		for address, want := range map[string]string{
			web + "/?to=/image": "01234", web + "/gone": "answered 404", web + "/loop": "redirected more", web + "/?to=/stopped": "gate says no",
			inner: "private address", web + "/?to=" + inner: "private address",
		} {
			if data, err := fetcher.Fetch(t.Context(), address, 4); string(data) != want && (err == nil || !strings.Contains(err.Error(), want)) {
				t.Errorf("%s: got %q and the error %v, want %s", address, data, err, want)
			}
		}
	}
	direct.Dialer.Admits = dial.IsPublic
	if _, err := direct.Fetch(t.Context(), web, 4); err == nil || reachedInner.Load() {
		t.Errorf("a private address was reached; the error is %v", err)
	}
}
