package policy_test

import (
	"testing"

	"github.com/reef/reef/host/internal/policy"
	"github.com/reef/reef/internal/testkit"
	"github.com/reef/reef/proto/manifest"
)

func TestJobs(t *testing.T) {
	reminder, work, elsewhere := policy.Job{}, policy.Job{Acts: true}, policy.Job{Elsewhere: true}
	for _, test := range []struct {
		level   string
		role    policy.Role
		job     policy.Job
		command string
		outside bool
		want    policy.Verdict
	}{
		{"supervised", policy.Owner, reminder, "", true, policy.Allow},
		{"supervised", policy.Member, reminder, "", false, policy.Allow},
		{"supervised", policy.Owner, work, "", false, policy.Ask},
		{"supervised", policy.Owner, work, "ls", false, policy.Ask},
		{"supervised", policy.Owner, elsewhere, "", false, policy.Ask},
		{"full", policy.Owner, work, "ls", false, policy.Allow},
		{"full", policy.Owner, work, "", true, policy.Ask},
		{"full", policy.Owner, elsewhere, "", true, policy.Ask},
		{"full", policy.Owner, work, "make", false, policy.Ask},
		{"full", policy.Owner, work, "sudo ls", false, policy.Deny},
		{"full", policy.Member, work, "ls", false, policy.Ask},
		{"full", policy.Member, elsewhere, "", false, policy.Deny},
		{"full", policy.Guest, reminder, "", false, policy.Deny},
		{"read_only", policy.Owner, reminder, "", false, policy.Deny},
	} {
		s := newSite(t, "[autonomy]\nguest_tools = ['cron_add']\nlevel = '"+test.level+"'")
		req := &policy.Request{
			Who: policy.Who{Role: test.role}, Tool: "cron_add", Effect: manifest.Writes, Running: true, Job: &test.job,
			Outside: test.outside, Roots: s.Roots(), Granted: map[string]bool{"run make": true},
		}
		if test.command != "" {
			command, err := s.Inspect(test.command, s.workspace, req.Roots)
			testkit.Must(t, err)
			req.Commands = append(req.Commands, command)
		}
		if got := s.Decide(req); got.Verdict != test.want || len(got.Keys) > 0 {
			t.Errorf("%+v gave %+v", test, got)
		}
	}
}
