package main

import (
	"bytes"
	"fmt"
	"image"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/reef/reef/sdk/plugintest"
)

const form = `<title>Order</title><h1>Your <b>order</b></h1><p>Read the <a href="/terms">terms</a> <em>first</em>.</p>
<form method=post action=/done>
<label>Name <input name=name value=old></label> <input name=pw type=password placeholder=Secret>
<label for=mail>Mail</label><input id=mail name=mail type=email value="a@"> <textarea name=note aria-label=Note>old</textarea>
<select name=size aria-label=Size><option value=s>Small<option value=l>Large</select> <input type=date name=day aria-label=Day>
<label><input type=checkbox name=gift style="opacity:0;width:0;height:0"> Gift</label> <input name=keys data-testid=keys>
<div style="height:2000px"></div><button disabled>Later</button><button>Send</button></form><p hidden id=hidden>Unseen</p>`

func TestFormIsFilledInAndSent(t *testing.T) {
	f := browser(t, nil)
	f.site("shop.test", map[string]string{"/": form, "/done": "<title>Thanks</title>Order 7"})
	f.do("snapshot").has("failed: no page is open")
	f.do("open", "url", "https://shop.test/").has(`^Done. The page is "Order" https://shop.test/$`)
	page := f.do("snapshot").has(`^heading "Your order"\n"Read the"\nlink "terms" @e1\n"first."\n`, `textbox "Name" = "old" @e`, `button "Later" \[disabled\]`).lacks("Unseen")
	f.do("snapshot", "interactive_only", true).has("Send").lacks("heading|Read the")
	f.do("snapshot", "compact", false, "selector", "p").has("https://shop.test/terms").lacks("Send")
	f.do("snapshot", "depth", 1).has("heading").lacks("\n ")

	f.do("fill", "selector", page.ref(`textbox "Name"`), "value", `Zoë "李" <b>`).has()
	f.do("find", "by", "placeholder", "value", "secret", "find_action", "fill", "fill_value", "hunter2").has()
	f.do("type", "selector", "#mail", "text", "b.c").has()
	f.do("fill", "selector", "textarea", "value", "").has()
	f.do("type", "text", "é\nB").has()
	f.do("select", "selector", page.ref(`combobox "Size"`), "value", "Huge").has(`failed: .*Small \| Large`)
	f.do("select", "selector", page.ref(`combobox "Size"`), "value", "large").has()
	f.do("fill", "selector", "[name=day]", "value", "1/2/30").has("failed: .*2030-12-31")
	f.do("find", "by", "label", "value", "Day", "find_action", "fill", "fill_value", "2030-01-02").has()
	for range 2 {
		f.do("find", "by", "role", "value", "checkbox", "text", "gift", "find_action", "check").has()
	}
	f.do("find", "by", "testid", "value", "keys", "find_action", "fill", "fill_value", "gone").has()
	f.do("press", "key", "Ctrl+A").has()
	f.do("press", "key", "Shift+k").has()
	f.do("snapshot").has(`checkbox "Gift" \[checked\]`, `= "•••••••"`).lacks("hunter2")
	f.do("get_text", "selector", "[name=pw]").has("^•••••••$")

	f.do("is_visible", "selector", "#hidden").has("^false$")
	f.do("is_visible", "selector", "text=terms").has("^true$")
	f.do("click", "selector", "#hidden").has("failed: .*isn't visible")
	f.do("click", "selector", "text=Later").has("failed: .*disabled")
	f.do("click", "selector", "a[").has("failed: .*not a valid selector")
	f.do("fill", "selector", "h1", "value", "x").has("failed: .*no text field")
	f.do("scroll", "pixels", 9000).has(`Scrolled to 1\d\d\d of 1\d\d\d`)

	f.do("click", "selector", page.ref(`button "Send"`)).has(`"Thanks" https://shop.test/done`)
	f.requested().has(regexp.QuoteMeta("POST shop.test/done name=Zo%C3%AB+%22%E6%9D%8E%22+%3Cb%3E&pw=hunter2&mail=a%40b.c&note=%C3%A9%0D%0AB&size=l&day=2030-01-02&gift=on&keys=K"))
	f.do("get_text").has("^Order 7$")
	f.do("get_title").has("^Thanks$")
	f.do("click", "selector", page.ref(`button "Send"`)).has("failed: .*take a new snapshot")
	f.do("back").has(`https://shop.test/$`)
	f.do("open", "url", "http://shop.test/none?a=%zz;b").has("answered 404")
	f.requested().has(`GET shop.test/none\?a=%zz;b`)
}

func TestWhatWasntDoneIsSaid(t *testing.T) {
	f := browser(t, nil)
	f.site("shop.test", map[string]string{"/": `<form method=post action=/order><input id=q name=q maxlength=5></form><input id=off disabled><p>Plain</p>
<input id=digits oninput="value=value.replace(/\D/g,'')"><div onclick="fetch('/parent')"><button style="pointer-events:none">Busy</button></div>
<button onclick="fetch('/go')"><span style="pointer-events:none">Go</span></button><input type=checkbox aria-label=Stuck onclick="return false">
<a id=card href="#card"><b>Card</b></a><div><template shadowrootmode=open><button id=slotted onclick="fetch('/slot')"><slot></slot></button></template>Inside</div>`})
	f.do("open", "url", "http://shop.test/").has()
	f.do("fill", "selector", "#q", "value", "1234567890").has("failed: .*takes 5 characters")
	f.do("fill", "selector", "#digits", "value", "1a2").has(`holds something else, of 2 characters: "12"`)
	f.do("fill", "selector", "#q", "value", "abc").has().lacks("something else")
	f.do("type", "selector", "#q", "text", "def").has(`something else.*"abcde"`)
	for _, selector := range []string{"#off", "text=Plain", "form"} {
		f.do("press", "selector", selector, "key", "Enter").has("failed: .*can't take the focus")
	}
	f.do("press", "selector", "body", "key", "Enter").has()
	f.do("click", "selector", "text=Busy").has("failed: .*disabled")
	f.do("find", "by", "label", "value", "Stuck", "find_action", "check").has("failed: .*isn't ticked")
	f.do("click", "selector", "#card").has("#card$")
	f.do("click", "selector", "#slotted").has()
	f.do("click", "selector", "text=Go").has()
	f.do("press", "selector", "text=Go", "key", "Enter").has()
	f.requested().has("(?s)/slot.*/go.*/go").lacks("/order|/parent")
}

func TestFiguresKeepTheirMeaning(t *testing.T) {
	f := browser(t, nil)
	f.site("shop.test", map[string]string{"/": `<p>Was <del>$100</del> <s>$90</s> $80; 10<sup>3</sup> m<span hidden>no</span></p> <h2>H<sub>2</sub>O</h2>
<table><tr><th>A<th>B<th>C<tr><td><a href=/>$19<sup>99</sup></a><td><td>5</table>`})
	f.do("open", "url", "http://shop.test/").has()
	const was = "Was ~~$100~~ ~~$90~~ $80; 10^(3) m"
	f.do("snapshot").has(regexp.QuoteMeta(`"`+was+"\"\nheading \"H_(2)O\"\ntable"), regexp.QuoteMeta(`link "$19^(99)" @e`)).lacks(`19 ?99`)
	f.do("get_text").has("^" + regexp.QuoteMeta(was+"\nH_(2)O\nA\tB\tC\n$19^(99)\t\t5") + "$")
}

func TestFramesShadowsDialogsAndTabs(t *testing.T) {
	f := browser(t, nil)
	f.site("other.test", map[string]string{"/": `<p>Afar</p><div style="height:400px"></div><input aria-label=Card><button onclick="fetch('/paid?'+document.querySelector('input').value)">Pay</button>`})
	f.site("shop.test", map[string]string{"/tab": `<title>Second</title><button onclick="window.close()">Leave</button>`, "/file": "Content-Disposition: attachment; filename=a.zip", "/": `
<p id=out></p><button onclick="alert('Hello')">Greet</button><button onclick="out.textContent='Hi '+prompt('Who?')">Ask</button>
<button onclick="setTimeout(() => out.textContent='Late', 700)" onmouseover="out.textContent='Over'">Slow</button>
<a href=/tab target=_blank>More</a> <a href=/file>File</a>
<div><template shadowrootmode=open><p>Shady <slot></slot></p><button id=open onclick="fetch('/open')">Open</button></template>guest</div>
<div><template shadowrootmode=closed><button onclick="fetch('/closed')">Closed</button></template></div>
<div style="position:relative"><button>Under</button><div id=veil style="position:absolute;inset:0"></div></div>
<div style="height:1500px"></div>
<iframe title=Near srcdoc="<button onclick=&quot;fetch('/near')&quot;>Nearby</button>"></iframe><iframe title=Far src="https://other.test/"></iframe>`})
	f.do("open", "url", "https://shop.test/").has()
	page := f.do("snapshot").has(`iframe "Far"\n "Afar"`, `"Shady guest"`)
	f.do("get_text").has(`Shady\s+guest`, "Afar", "Nearby")
	f.do("fill", "selector", page.ref(`textbox "Card"`), "value", "42").has()
	for _, selector := range []string{page.ref(`button "Pay"`), page.ref(`button "Nearby"`), page.ref(`button "Closed"`), "#open"} {
		f.do("click", "selector", selector).has()
	}
	f.requested().has(`other.test/paid\?42`, "/near", "/closed", "/open")
	f.do("click", "selector", "text=Under").has("failed: .*covered by <div#veil>")

	f.do("click", "selector", "text=Greet").has(`alert: "Hello"`)
	f.do("click", "selector", "text=Ask").has(`dialog is open: prompt "Who\?"`)
	f.do("snapshot").has("failed: a dialog is open")
	f.do("dialog", "value", "accept", "text", "Ann").has()
	f.do("get_text", "selector", "#out").has("^Hi Ann$")
	f.do("hover", "selector", "text=Slow").has()
	f.do("find", "by", "text", "value", "over", "find_action", "text").has("^Over$")
	f.do("click", "selector", "text=Slow").has()
	f.do("wait", "text", "Late").has()
	f.do("wait", "selector", "#never", "ms", 50).has("failed: after 50ms, nothing")
	f.do("click", "selector", "text=File").has(`download of "a.zip" was refused`)

	f.do("click", "selector", "text=More").has("Tab 2 opened")
	f.do("wait", "text", "Leave").has("/tab")
	f.do("click", "selector", page.ref(`button "Greet"`)).has("failed: nothing")
	f.do("tabs", "value", "1").has(`1: .*\(current\)\n2: "Second"`)
	f.do("click", "selector", page.ref(`button "Greet"`)).has("Hello")
	f.do("tabs", "value", "2").has()
	left := f.do("click", "selector", "button").has()
	left.text += f.do("wait", "text", "Greet").has("https://shop.test/($|\n)").text
	left.has("Tab 2 has closed")
}

func TestLongPagesComeInPartsAndPictures(t *testing.T) {
	f := browser(t, nil)
	f.site("shop.test", map[string]string{"/": rows(800)})
	f.do("open", "url", "http://shop.test/").has()
	for _, action := range []string{"snapshot", "get_text"} {
		whole, parts := "", 0
		for offset := 0; offset >= 0; parts++ {
			text := f.do(action, "offset", offset).has().text
			if whole, offset = whole+text, -1; len(text) > 32<<10 {
				t.Fatalf("a part has %d bytes", len(text))
			}
			if more := regexp.MustCompile(`continue with offset (\d+)]$`).FindStringSubmatch(text); more != nil {
				offset, _ = strconv.Atoi(more[1])
			}
		}
		if n := strings.Count(whole, "Item "); n != 800 || parts < 2 {
			t.Errorf("%s gave %d items in %d parts", action, n, parts)
		}
	}
	dir := t.TempDir()
	shot := f.do("screenshot", "path", plugintest.Path(dir, "out/page.jpg"), "full_page", true).has(`×8000 pixels, saved as out/page.jpg`, "top 8000 of")
	saved, _ := os.ReadFile(filepath.Join(dir, "out/page.jpg"))
	if size, format, err := image.DecodeConfig(bytes.NewReader(saved)); err != nil || format != "jpeg" || size.Height != 8000 || len(shot.images) != 1 {
		t.Errorf("saved a %s of %v (%v), and showed %d", format, size, err, len(shot.images))
	}
	f.do("screenshot", "path", plugintest.Path(dir, ".")).has(`1280×\d\d\d pixels.$`)
	f.do("screenshot", "path", plugintest.Path(dir, "notes.md")).has("failed: .*must end in .png")
}

// rows is a page of about 250 bytes and three elements a row.
func rows(n int) string {
	var page strings.Builder
	for i := range n {
		fmt.Fprintf(&page, `<p>%s<a href="/%d">Item %[2]d</a> <button>Buy</button></p>`, strings.Repeat("Some wörds. ", 15), i)
	}
	return page.String()
}

func BenchmarkPage(b *testing.B) {
	for _, n := range []int{190, 1900, 19_000} {
		f := browser(b, nil)
		page := rows(n)
		f.site("shop.test", map[string]string{"/": page})
		f.do("open", "url", "http://shop.test/").has()
		for _, action := range [][]any{{"open", "url", "http://shop.test/"}, {"snapshot"}, {"get_text"}, {"click", "selector", "text=Buy"}, {"screenshot"}} {
			b.Run(fmt.Sprintf("%dKB/%s", len(page)/1000, action[0]), func(b *testing.B) {
				for f.TB = b; b.Loop(); {
					f.do(action[0].(string), action[1:]...).has()
				}
			})
		}
		f.process.Kill()
	}
}
