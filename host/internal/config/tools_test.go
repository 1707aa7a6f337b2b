package config

import (
	"strings"
	"testing"
)

func TestAnEntryThatRestrictsNothingIsAnError(t *testing.T) {
	for entry, want := range map[string]string{
		"denied_tools = ['shel']":     `write "shell"`,
		"denied_tools = ['SHELL']":    `write "shell"`,
		"denied_tools = ['shell ']":   `write "shell"`,
		"denied_tools = ['web_fech']": `write "web_fetch"`,
		"denied_tools = ['bash']":     "take it out",
		"denied_tools = ['notes__']":  "take it out",
		"denied_tools = ['']":         "name each tool",
		"denied_tools = ['*']":        "without patterns",
		"denied_tools = ['file_*']":   "without patterns",
		"denied_tools = ['notes__*']": "without patterns",
		"always_ask = ['notes__*']":   "without patterns",
	} {
		if _, err := load(t, "[autonomy]\n"+entry); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", entry, err, want)
		}
	}
}

func TestAToolNeedNotBeInstalledToBeNamed(t *testing.T) {
	const tools = "['browser', 'mail_send', 'web_search_tool', 'notes__read-File']"
	if c, err := load(t, "[autonomy]\ndenied_tools = "+tools+"\nalways_ask = "+tools); err != nil {
		t.Error(err)
	} else if len(c.Problems) > 0 {
		t.Error(c.Problems)
	}
}
