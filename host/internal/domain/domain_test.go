package domain

import "testing"

func TestWhatRestrictsCoversSubdomains(t *testing.T) {
	for address, want := range map[string]bool{"bank.test": true, "https://WWW.bank.test./a": true, "{a,b}.test": true, "mybank.test": false, "bank.test.example": false} {
		if _, got := Restricts([]string{"bank.test"}, Of(address)); got != want {
			t.Errorf("%s: got %t", address, got)
		}
	}
	if Match("reef.test", "www.reef.test") {
		t.Error("a pattern that allows covers a subdomain")
	}
}
