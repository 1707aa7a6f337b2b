package config

import (
	"fmt"
	"strings"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/proto/schema"
	"github.com/reef/reef/registry"
)

// SwitchFor is the command that would switch a plugin's tools on, or "" if they are on.
func (c *Config) SwitchFor(p *registry.Plugin) string {
	if p.Drives() || p.Permissions.Datasheets && p.Kind == manifest.Skill {
		return c.switchForHardware(p)
	}
	var commands []string
	for _, name := range p.Config.Needs {
		k := tableOf(p).child(name)
		value, inFile := k.in(c.values)
		if variable, text := c.variableFor(p, name, inFile); variable != "" {
			value = text
		}
		switch on := value != nil && value != false && value != ""; {
		case name == "enabled" && (!on || parseText(&schema.Schema{Type: "boolean"}, fmt.Sprint(value)) != true):
			commands = append(commands, fmt.Sprintf("`host config set %s true%s`", k, c.Flag()))
		case !on:
			commands = append(commands, fmt.Sprintf("`host secrets set %s%s`", k, c.Flag()))
		}
	}
	return strings.Join(commands, " and ")
}
