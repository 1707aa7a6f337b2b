// Command reef-mail holds the plugins that speak IMAP and SMTP.
package main

import (
	"github.com/reef/reef/plugins/channel/email"
	"github.com/reef/reef/plugins/internal/bundle"
	"github.com/reef/reef/plugins/skill/mail"
	"github.com/reef/reef/sdk"
)

var plugins = map[string]func() sdk.Plugin{
	"email": email.Plugin,
	"mail":  mail.Plugin,
}

func main() { bundle.Main("reef-mail", plugins) }
