package source

import (
	"time"

	"github.com/reef/reef/plugins/service/migrate/internal/plan"
)

// Append adds a message if its role is "user" or "assistant".
func Append(messages []plan.Message, role, text string, at time.Time) []plan.Message {
	if text == "" || role != "user" && role != "assistant" {
		return messages
	}
	return append(messages, plan.Message{FromAgent: role == "assistant", Text: text, Time: at})
}
