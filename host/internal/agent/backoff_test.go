package agent

import (
	"fmt"
	"testing"

	"github.com/reef/reef/host/internal/config"
	"github.com/reef/reef/host/internal/supervisor"
)

func TestWaitsDoubleFromTheBaseToTheCap(t *testing.T) {
	for limits, want := range map[[2]float64]string{{1, 10}: "1s 2s 4s 8s 10s ", {0.5, 3}: "500ms 1s 2s 3s 3s "} {
		reliability := config.Reliability{LLMRetryEnabled: true, LLMMaxRetries: 5, LLMBackoffBase: limits[0], LLMBackoffCap: limits[1]}
		a, got := &asker{turn: &turn{Agent: &Agent{Config: &config.Config{}}}}, ""
		a.Config.Reliability = reliability
		for retries := range 10 {
			if wait, again := a.retryDelay(&supervisor.Error{}, retries); again {
				got += fmt.Sprint(wait, " ")
			}
		}
		if got != want {
			t.Errorf("with %v, the waits are %s", limits, got)
		}
	}
}
