package config

import "testing"

func TestOnlyAProxyThatGoSpeaksStandsInForTheOthers(t *testing.T) {
	for all, want := range map[string]string{"socks://127.0.0.1:1080/": "socks5://127.0.0.1:1080/", "socks4://127.0.0.1:1080": "", "proxy.test:3128": "proxy.test:3128"} {
		t.Setenv("HTTPS_PROXY", "")
		t.Setenv("https_proxy", "")
		t.Setenv("ALL_PROXY", all)
		if got := ambientProxy().rules().HTTPSProxy; got != want {
			t.Errorf("%s: got %q", all, got)
		}
	}
}

func TestServicesTakeAToolsOtherName(t *testing.T) {
	if !selects("tool.web_search_tool", []string{"tool.web_search"}) {
		t.Error("it isn't selected")
	}
}
