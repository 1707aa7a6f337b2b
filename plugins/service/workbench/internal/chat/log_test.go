package chat

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestPagesHoldEachEventOnceWhateverLiesBetween(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		var log strings.Builder
		var written []event
		for range rapid.IntRange(0, 120).Draw(t, "lines") {
			e := event{Kind: rapid.SampledFrom([]string{kindUser, kindText, kindThought, "junk"}).Draw(t, "kind"), Text: rapid.String().Draw(t, "text")}
			line := encode(e)
			if e.At = int64(log.Len()); e.Kind == "junk" {
				line = line[:rapid.IntRange(0, len(line)).Draw(t, "cut")] + e.Text
			} else {
				written = append(written, e)
			}
			log.WriteString(line + "\n")
		}
		log.WriteString(`{"kind":"user"}`)
		file := strings.NewReader(log.String())

		var paged []event
		for end := file.Size(); end > 0; {
			p, err := readBefore(file, end, true)
			if err != nil || p.From >= end {
				t.Fatal(p, err)
			}
			paged, end = slices.Concat(p.Events, paged), p.From
		}
		followed, err := readAfter(file, 0, file.Size())
		if want := joined(written); err != nil || !reflect.DeepEqual(joined(paged), want) || !reflect.DeepEqual(followed.Events, want) {
			t.Fatalf("wrote %v, paged %v, followed %v: %v", want, paged, followed.Events, err)
		}
	})
}
