package display

import "testing"

func TestHiddenCharacters(t *testing.T) {
	for _, c := range []struct{ text, clean, exact string }{
		{"a\tb\nc\r\x1b[2J\x7f", "a    b\nc␍␛[2J<U+007F>", "a    b\nc␍␛[2J<U+007F>"},
		{"\u202eabc\u2069\x9b", "<U+202E>abc<U+2069>\ufffd", "<U+202E>abc<U+2069>\ufffd"},
		{"👩\u200d💻 שלום\u200f", "👩\u200d💻 שלום\u200f", "👩<U+200D>💻 שלום<U+200F>"},
	} {
		if clean, exact := Clean(c.text), Exact(c.text); clean != c.clean || exact != c.exact {
			t.Errorf("%q: Clean gives %q, and Exact %q", c.text, clean, exact)
		}
	}
}
