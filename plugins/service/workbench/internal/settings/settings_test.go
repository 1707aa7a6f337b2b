package settings

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reef/reef/proto/schema"
)

func resolve(args, stored string, variables map[string]string) (*Settings, error) {
	s, _, err := Resolve(Sources{Args: strings.Fields(args), Stored: stored, Variables: variables, Home: "/reef"})
	return s, err
}

func TestAFlagOutranksAVariableWhichOutranksTheConfig(t *testing.T) {
	for _, test := range [][5]string{
		// The flag, Reef's variable, the other one, the config, and what holds.
		{"a", "b", "c", "d", "a"}, {"", "b", "c", "d", "b"}, {"", " ", "c\n", "d", "c"}, {"", "", "", "d", "d"}, {"", "", "", "", ""},
	} {
		s, err := resolve("--github-client-id="+test[0], fmt.Sprintf(`{"github_client_id":%q}`, test[3]),
			map[string]string{"REEF_WORKBENCH_GITHUB_CLIENT_ID": test[1], "GITHUB_OAUTH_CLIENT_ID": test[2]})
		if err != nil || s.GitHubClientID != test[4] || s.DataDir != "/reef/workbench" {
			t.Errorf("%q gave %+v, %v", test, s, err)
		}
	}
}

func TestEachVariableIsItsFlagAndIsKeptFromChildren(t *testing.T) {
	const other = "CODE_AGENTS_WEBCLI_"
	for _, test := range [][3]string{
		{"PUBLIC_BASE_URL", "public-base-url", "https://a.example"},
		{"GITHUB_OAUTH_CLIENT_ID", "github-client-id", "a"},
		{"GITHUB_OAUTH_CLIENT_SECRET", "github-client-secret", "a"},
		{"GITHUB_APP_TOKEN", "github-app-token", "a"},
		{"GITHUB_ALLOWED_USER_IDS", "allowed-github-ids", "1,2"},
		{"GITHUB_ALLOW_ANY_USER", "allow-any-github-user", "true"},
		{other + "DATA_DIR", "data-dir", "/a"},
		{other + "CONTAINERS", "containers", "true"},
		{other + "CONTAINER_ENGINE", "container-engine", "podman"},
		{other + "CONTAINER_IMAGE", "container-image", "a"},
		{other + "CONTAINER_CPUS", "container-cpus", "1.5"},
		{other + "CONTAINER_MEMORY", "container-memory", "4g"},
		{other + "CONTAINER_IDLE_MINUTES", "container-idle-minutes", "3"},
		{other + "CONTAINER_SETUP", "container-setup", "a"},
		{other + "ENCRYPTION_KEY", "encryption-key", "a"},
		{other + "DEPLOY_TARGETS_ENABLED", "deploy-targets-enabled", "true"},
		{"CLAUDE_ALIAS", "claude-alias", "a"},
		{"ANTIGRAVITY_ALIAS", "antigravity-alias", "a"},
		{"CLAUDE_SESSION_HOURS", "usage-window-hours", "2"},
	} {
		t.Setenv("DEBUG", "")
		t.Setenv(test[0], test[2])
		byVariable, err := resolve("", "", TakeVariables())
		byFlag, _ := resolve("--"+test[1]+"="+test[2], "", nil)
		if neither, _ := resolve("", "", nil); err != nil || !reflect.DeepEqual(byVariable, byFlag) || reflect.DeepEqual(byFlag, neither) || os.Getenv(test[0]) != "" {
			t.Errorf("%s gave %+v, %v", test[0], byVariable, err)
		}
	}
}

func TestTheDefaults(t *testing.T) {
	s, err := resolve("--github-client-id a --github-client-secret b --allowed-github-ids 1", "", nil)
	if got := fmt.Sprint(s.Address(), " ", s.BaseURL(s.Port), " ", s.UsageWindowHours, " ", s.Containers); err != nil || s.Allows(2) ||
		got != ":32352 https://localhost:32352 5 {false false docker docker.io/library/node:22-bookworm 0  0  }" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestOnlyTheWordTrueOpensADoor(t *testing.T) {
	for _, word := range []string{"1", "TRUE", "yes", "false"} {
		if s, err := resolve("", `{"allow_any_github_user":true}`, map[string]string{"GITHUB_ALLOW_ANY_USER": word}); err != nil || s.Allows(7) {
			t.Errorf("%q lets anyone in, or fails: %v", word, err)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for args, says := range map[string]string{
		"-p 70000": "--port", "--port x": "--port", "--cert a": "both or neither", "--ngrok-domain a": "both or neither",
		"--allowed-github-ids ann": `"ann" is no numeric id`, "--public-base-url http://a.example": "must be https",
		"--public-base-url https://a.example/b": "no path", "--github-url http://a.example": "https address", "--bind box": "IP address",
		"--container-engine lxc": "docker or podman", "--container-memory lots": "a size", "--container-cpus NaN": "--container-cpus", "--plan max": "unknown flag",
		"--https": "unknown flag", "--key a": "both or neither", "--ngrok-auth-token a": "both or neither",
	} {
		if _, err := resolve(args, "", nil); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%s gave %v", args, err)
		}
	}
}

func TestAddressesAreAsABrowserNamesThem(t *testing.T) {
	s, err := resolve("--public-base-url Agents.Example.com:443/ --github-url https://git.example/", "", nil)
	if err != nil || s.BaseURL(1) != "https://agents.example.com" || s.GitHubAPI() != "https://git.example/api/v3" || Defaults().GitHubAPI() != "https://api.github.com" {
		t.Errorf("%+v, %v", s, err)
	}
}

func TestIDsAreReadHoweverTheyAreParted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ids, list := rapid.SliceOf(rapid.Int64Min(1)).Draw(t, "ids"), ""
		for _, id := range ids {
			list += fmt.Sprint(id) + rapid.StringMatching(`[, \n\t]{1,3}`).Draw(t, "gap")
		}
		if got, err := ParseIDs(list); err != nil || !slices.Equal(got, ids) {
			t.Fatalf("%q gave %v, %v", list, got, err)
		}
	})
}

func TestTheSchemaRequiresNothingAndHasTheSameDefaults(t *testing.T) {
	var compare func(name string, s *schema.Schema, value any)
	compare = func(name string, s *schema.Schema, value any) {
		table, _ := value.(map[string]any)
		for name, property := range s.Properties {
			compare(name, property, table[name])
		}
		if encoded, _ := json.Marshal(value); len(s.Required) > 0 || table == nil && string(encoded) != cmp.Or(string(s.Default), "null") {
			t.Errorf("%s requires %v, and its defaults are %s and %s", name, s.Required, encoded, s.Default)
		}
	}
	var defaults any
	encoded, _ := json.Marshal(Defaults())
	root, err := schema.For(reflect.TypeFor[Settings](), nil)
	if err != nil || json.Unmarshal(encoded, &defaults) != nil {
		t.Fatal(err)
	}
	compare("workbench", root, defaults)
}
