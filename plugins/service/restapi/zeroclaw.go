package main

import (
	"cmp"
	"context"
	"time"

	"github.com/reef/reef/proto/reefv1"
)

func (s *server) zeroClawRoutes(t table) {
	route(t, "GET /status", "Sum up the settings and the daemon", s.status)
	route(t, "GET /health", "Give the state of each part of the daemon", func(ctx context.Context, _ *nothing) (healthReport, error) {
		daemon, err := s.control.GetDaemon(ctx, empty())
		return healthReport{healthOf(daemon)}, err
	})
	route(t, "GET /doctor", "Look for problems", s.doctor)
	route(t, "POST /doctor", "Look for problems", s.doctor)
	route(t, "GET /tools", "List the tools of the plugins in use", s.tools)
	route(t, "GET /cost", "Total this month's spend", s.cost)
	s.cronRoutes(t)
	s.memoryRoutes(t)
}

type healthReport struct {
	Health health `json:"health"`
}

type health struct {
	PID        uint32               `json:"pid"`
	UpdatedAt  time.Time            `json:"updated_at"`
	Uptime     int64                `json:"uptime_seconds"`
	Components map[string]component `json:"components"`
}

type component struct {
	Status    string     `json:"status"`
	Detail    string     `json:"detail,omitempty"`
	UpdatedAt *time.Time `json:"updated_at"`
	LastOK    *time.Time `json:"last_ok"`
	LastError *string    `json:"last_error"`
	Restarts  uint32     `json:"restart_count"`
}

func healthOf(daemon *reefv1.DaemonState) health {
	now := time.Now().UTC().Truncate(time.Second)
	h := health{daemon.GetPid(), now, now.Unix() - int64(daemon.GetStartedAt()), map[string]component{}}
	for _, part := range daemon.GetComponents() {
		h.Components[part.GetName()] = component{
			part.GetStatus(), part.GetDetail(), timeOf(part.GetUpdatedAt()), timeOf(part.GetLastOk()), orNull(part.GetLastError()), part.GetRestartCount(),
		}
	}
	return h
}

func timeOf(unix float64) *time.Time {
	if unix == 0 {
		return nil
	}
	return new(time.Unix(int64(unix), 0).UTC())
}

type statusReport struct {
	Provider    *string         `json:"provider"`
	Model       string          `json:"model"`
	Temperature float64         `json:"temperature"`
	Uptime      int64           `json:"uptime_seconds"`
	Port        int64           `json:"gateway_port" doc:"As it is configured"`
	Locale      string          `json:"locale"`
	Memory      string          `json:"memory_backend"`
	Paired      bool            `json:"paired"`
	Channels    map[string]bool `json:"channels" doc:"Whether each is set up"`
	Health      health          `json:"health"`
}

func (s *server) status(ctx context.Context, _ *nothing) (statusReport, error) {
	state, stateErr := s.control.GetStatus(ctx, empty())
	clients, clientsErr := s.control.ListGatewayClients(ctx, empty())
	channels, channelsErr := s.control.ListChannels(ctx, empty())
	config, err := s.config(ctx)
	daemon := healthOf(state.GetDaemon())
	report := statusReport{
		Provider: orNull(state.GetProvider()), Model: state.GetModel(), Temperature: config.Get("default_temperature").Float(),
		Uptime: daemon.Uptime, Port: config.Get("gateway.port").Int(), Locale: config.Get("language").String(), Memory: state.GetMemoryBackend(),
		Paired: len(clients.GetClients()) > 0, Channels: map[string]bool{}, Health: daemon,
	}
	for _, channel := range channels.GetChannels() {
		report.Channels[channel.GetName()] = channel.GetStatus() != "not set up"
	}
	return report, cmp.Or(err, stateErr, clientsErr, channelsErr)
}

type doctorReport struct {
	Results []checkResult `json:"results"`
	Summary checkCounts   `json:"summary"`
}

type checkResult struct {
	Severity string `json:"severity" enum:"ok,warn,error"`
	Category string `json:"category"`
	Message  string `json:"message"`
}

type checkCounts struct {
	OK       int `json:"ok"`
	Warnings int `json:"warnings"`
	Errors   int `json:"errors"`
}

func (s *server) doctor(ctx context.Context, _ *nothing) (doctorReport, error) {
	diagnosis, err := s.control.Diagnose(ctx, empty())
	counts, words := map[string]int{}, map[string]string{"ok": "ok", "warning": "warn", "error": "error"}
	results := mapped(diagnosis.GetFindings(), func(f *reefv1.Finding) checkResult {
		counts[f.GetSeverity()]++
		return checkResult{words[f.GetSeverity()], f.GetSubject(), f.GetMessage()}
	})
	return doctorReport{results, checkCounts{counts["ok"], counts["warning"], counts["error"]}}, err
}

type toolList struct {
	Tools []tool `json:"tools"`
}

type tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

func (s *server) tools(ctx context.Context, _ *nothing) (toolList, error) {
	list, err := s.control.ListPlugins(ctx, empty())
	var usable []*reefv1.ToolInfo
	for _, plugin := range list.GetPlugins() {
		if plugin.GetStatus() == "ready" || plugin.GetStatus() == "running" {
			usable = append(usable, plugin.GetTools()...)
		}
	}
	return toolList{mapped(usable, func(t *reefv1.ToolInfo) tool { return tool{t.GetName(), t.GetDescription()} })}, err
}

type costReport struct {
	Cost costSummary `json:"cost"`
}

type costSummary struct {
	Daily    float64              `json:"daily_cost_usd"`
	Monthly  float64              `json:"monthly_cost_usd"`
	Tokens   int64                `json:"total_tokens"`
	Requests uint32               `json:"request_count"`
	ByModel  map[string]modelCost `json:"by_model"`
}

type modelCost struct {
	Model    string  `json:"model"`
	Cost     float64 `json:"cost_usd"`
	Tokens   int64   `json:"total_tokens"`
	Requests uint32  `json:"request_count"`
}

func (s *server) cost(ctx context.Context, _ *nothing) (costReport, error) {
	today, err := s.today(ctx)
	if err != nil {
		return costReport{}, err
	}
	month, err := s.costSince(ctx, today.AddDate(0, 0, 1-today.Day()), today)
	sum := costSummary{ByModel: map[string]modelCost{}}
	for _, day := range month.GetByDay() {
		if day.GetName() == today.Format(time.DateOnly) {
			sum.Daily = day.GetUsd()
		}
	}
	for _, total := range month.GetByModel() {
		one := modelCost{total.GetName(), total.GetUsd(), int64(total.GetInputTokens() + total.GetOutputTokens()), total.GetCalls()}
		sum.ByModel[one.Model] = one
		sum.Monthly, sum.Tokens, sum.Requests = sum.Monthly+one.Cost, sum.Tokens+one.Tokens, sum.Requests+one.Requests
	}
	return costReport{sum}, err
}
