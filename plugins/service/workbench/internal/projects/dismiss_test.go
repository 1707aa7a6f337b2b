package projects_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/plugins/service/workbench/internal/app"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest"
)

func TestLeavingTheAllowListStopsAnAccountsProjects(t *testing.T) {
	t.Parallel()
	s := benchtest.Start(t, benchtest.Inert, func(o *app.Options) { o.Settings.Containers.DeployTargets = true })
	runs := func(a *benchtest.Account) bool {
		return strings.Contains(a.Do(http.MethodGet, "/api/projects", nil).Body, `"state":"running"`)
	}
	for _, a := range []*benchtest.Account{s.Ann, s.Bob} {
		a.Call(http.MethodPost, "/api/projects", map[string]string{"name": "notes"}, nil)
		testkit.Await(t, "the project ran", func() bool { return runs(a) })
	}
	changed := *s.Options.Settings
	changed.AllowedGitHubIDs = []int64{s.Ann.ID}
	if err := s.SignIn.Apply(&changed); err != nil {
		t.Fatal(err)
	}
	if err := s.SignIn.Apply(s.Options.Settings); err != nil || !runs(s.Ann) || runs(s.SignInAs(s.Bob.User)) {
		t.Errorf("hers stopped, his ran on, or: %v", err)
	}
}
