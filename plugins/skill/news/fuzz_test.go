package news

import (
	"bytes"
	"testing"
	"time"
	"unicode/utf8"
)

func FuzzFeed(f *testing.F) {
	f.Add([]byte(`<?xml version="1.0" encoding="latin1"?><rss><item><title>a &amp; <![CDATA[<b>]]></title><pubDate>Sat, 2 Jan 27 15:04 EST</pubDate></item></rss>`))
	f.Add([]byte(`<feed xml:base="/a"><entry><title type="xhtml"><b>a</b></title><link href="b"/><updated>2027-01-02T15:04:05Z</updated></entry></feed>`))
	f.Add([]byte(`{"version":"https://jsonfeed.org/version/1","items":[{"title":"a","content_html":"<p>b"}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		whole, _ := parse(data)
		for _, it := range whole.items {
			if utf8.Valid(data) && !utf8.ValidString(it.title+it.link+it.summary+it.source) {
				t.Fatalf("got %+v", it)
			}
		}
		if half, _ := parse(data[:len(data)/2]); bytes.HasPrefix(data, []byte("<rss>")) && len(half.items) > len(whole.items) {
			t.Fatalf("half of it has %d items, and the whole %d", len(half.items), len(whole.items))
		}
	})
}

// A time is read as the same in each form that feeds use.
func FuzzDate(f *testing.F) {
	f.Add(uint32(1_800_000_000), int8(-14))
	f.Fuzz(func(t *testing.T, seconds uint32, quarters int8) {
		at := time.Unix(int64(seconds), 0).In(time.FixedZone("", int(quarters)%56*15*60))
		for _, layout := range []string{time.RFC3339, time.RFC1123Z, "Monday, 2 January 2006 15:04:05 GMT-07:00 (MST)", "2006-01-02 15:04:05 -0700"} {
			if got := parseDate(at.Format(layout)); !got.Equal(at) {
				t.Fatalf("%s is read as %s", at.Format(layout), got)
			}
		}
	})
}
