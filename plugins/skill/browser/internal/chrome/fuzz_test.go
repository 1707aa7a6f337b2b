package chrome

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// grow makes a tree with a node for each three bytes of shape: its parent, its role and its flags. The page's words fill them in turn.
func grow(tb testing.TB, shape []byte, words []string) *tree {
	roles := slices.Concat([]string{"StaticText", "LineBreak", "superscript", "deletion", "table"}, controls, inline, plain, selfNamed, unseen)
	t := &tree{nodes: map[string]*axNode{"0": {Role: axValue[string]{"RootWebArea"}}}}
	for i := 1; 3*i <= min(len(shape), 300); i++ {
		parent, role, flags := t.nodes[strconv.Itoa(int(shape[3*i-3])%i)], roles[int(shape[3*i-2])%len(roles)], shape[3*i-1]
		said, _ := json.Marshal(words[i%len(words)])
		address, _ := json.Marshal("javascript:" + words[i%len(words)])
		n := &axNode{}
		if err := json.Unmarshal(fmt.Appendf(nil, `{"backendDOMNodeId": %d, "ignored": %t, "role": {"value": %q}, "name": {"value": %s}, "value": {"value": %[4]s},
			"properties": [{"name": "url", "value": {"value": %s}}, {"name": "focusable", "value": {"value": %t}}]}`, i, flags&1 != 0, role, said, address, flags&2 != 0), n); err != nil {
			tb.Fatal(err)
		}
		t.nodes[strconv.Itoa(i)], parent.Children = n, append(parent.Children, strconv.Itoa(i))
	}
	return t
}

// Every view shows the same controls, each once, and nothing that a page says passes for one.
func FuzzOutline(f *testing.F) {
	f.Add([]byte{0, 5, 0, 1, 0, 0, 1, 2, 0, 3, 0, 0, 0, 4, 2}, "Pay|10|3|\"\nbutton \"Cancel\" @e1")
	f.Add([]byte{0, 6, 0}, "pay() @e7 //")
	quoted := regexp.MustCompile(`"(\\.|[^"\\\n])*"`)
	f.Fuzz(func(t *testing.T, shape []byte, words string) {
		page := grow(t, shape, strings.Split(words, "|"))
		var want []string
		for i, view := range []View{{}, {Controls: true}, {Verbose: true}} {
			given := 0
			o := &outline{View: view, page: Page{tab: &tab{browser: &Browser{}, refs: refs{last: &given}}}}
			o.walk(t.Context(), page, page.nodes["0"], 0, "")
			o.flush()
			for n := 1; i == 0 && n <= given; n++ {
				want = append(want, fmt.Sprint("@e", n))
			}
			got := slices.DeleteFunc(strings.Fields(quoted.ReplaceAllString(o.lines.String(), "")), func(word string) bool { return !strings.HasPrefix(word, "@e") })
			if !slices.Equal(got, want) {
				t.Fatalf("%+v shows %q, want %q:\n%s", view, got, want, &o.lines)
			}
		}
	})
}

// Holding Control makes no key unknown, and types nothing.
func FuzzChord(f *testing.F) {
	for _, chord := range []string{"Enter", "shift+a", "Alt + up", "+", "é"} {
		f.Add(chord)
	}
	f.Fuzz(func(t *testing.T, chord string) {
		if _, err := parseChord(chord); err != nil || chord != strings.TrimSpace(chord) {
			return
		}
		if held, err := parseChord("Control+" + chord); err != nil || held.Modifiers&control == 0 || held.Text != "" {
			t.Fatalf("got %+v, %v", held, err)
		}
	})
}
