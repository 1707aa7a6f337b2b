package config

import (
	"strings"
	"testing"

	"github.com/reef/reef/proto/manifest"
	"github.com/reef/reef/registry"
)

func TestWhomAnAllowListNames(t *testing.T) {
	team := &Channel{Enabled: true, Allowed: []string{"k3x9", "@Kim"}, Terms: manifest.ChannelTerms{IDPattern: `[a-z]\d[a-z]\d`}}
	phones := &Channel{Enabled: true, Allowed: []string{"1 202 555-0101"}, Terms: manifest.ChannelTerms{IDs: manifest.Addresses}}
	for _, c := range []struct {
		channel *Channel
		sender  Sender
		want    bool
	}{
		{team, Sender{ID: "k3x9"}, true},
		{team, Sender{ID: "a1b2", Handle: "kim"}, true},
		{team, Sender{ID: "a1b2", Handle: "k3x9"}, false},
		{team, Sender{ID: "a1b2", Handle: "\u212aim"}, false},
		{phones, Sender{ID: "uuid", Alias: "+12025550101"}, true},
		{phones, Sender{ID: "uuid", Handle: "12025550101"}, false},
		{phones, Sender{ID: "uuid"}, false},
	} {
		if got := c.channel.Names(c.sender); got != c.want {
			t.Errorf("%q names %+v: %t", c.channel.Allowed, c.sender, got)
		}
	}
}

func TestWhichGroupsAreHeard(t *testing.T) {
	for _, c := range []struct {
		form         manifest.IDForm
		entry, group string
		want         bool
	}{
		{"", " C01 ", "C01", true},
		{"", "c01", "C01", false},
		{"", " * ", "C01", true},
		{"", "100", "-100", false},
		{"", "", "C01", false},
		{manifest.Addresses, "#Reef", "#reef", true},
		{manifest.Addresses, "1203@G.US", "1203@g.us", true},
		{manifest.Addresses, "#reef", "#reefs", false},
	} {
		channel := &Channel{AllowedGroups: []string{c.entry}, Terms: manifest.ChannelTerms{IDs: c.form}}
		if got := channel.Hears(c.group); got != c.want {
			t.Errorf("%q hears %q: %t", c.entry, c.group, got)
		}
	}
}

func TestAChannelsVariableOutranksOnlyTheDefaultAgentsFile(t *testing.T) {
	t.Setenv("REEF_PIGEON_SECRET", "a")
	t.Setenv("PIGEON_TOKEN", "b")
	p := &registry.Plugin{Manifest: manifest.Manifest{Kind: manifest.Channel}}
	p.Config.Env = map[string][]string{"secret": {"REEF_PIGEON_SECRET"}, "token": {"PIGEON_TOKEN"}}
	var got []string
	for _, agent := range []string{"", "work"} {
		c := &Config{Location: Location{AgentID: agent}}
		for _, inFile := range []bool{false, true} {
			_, secret := c.variableFor(p, "secret", inFile)
			_, token := c.variableFor(p, "token", inFile)
			got = append(got, secret+token)
		}
	}
	if strings.Join(got, ",") != "ab,a,," {
		t.Errorf("got %q", got)
	}
}
