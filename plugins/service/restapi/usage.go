package main

import (
	"cmp"
	"context"
	"strings"
	"time"
	_ "time/tzdata" // A confined process may not be able to read the system's.

	"github.com/reef/reef/proto/reefv1"
)

type usageQuery struct {
	Start    string `query:"start_date" format:"date" doc:"The default is 30 days before the end"`
	End      string `query:"end_date" format:"date" doc:"Inclusive. The default is today"`
	Model    string `query:"model" hidden:"true"`
	Provider string `query:"provider" hidden:"true"`
}

type usageStats struct {
	Prompt     int64  `json:"prompt_tokens"`
	Completion int64  `json:"completion_tokens"`
	Calls      int64  `json:"call_count"`
	ProviderID string `json:"provider_id,omitempty"`
	Model      string `json:"model,omitempty"`
}

// plus adds a total, or with a sign of -1 takes it away.
func (u usageStats) plus(sign int64, total *reefv1.CostTotal) usageStats {
	u.Prompt += sign * int64(total.GetInputTokens())
	u.Completion += sign * int64(total.GetOutputTokens())
	u.Calls += sign * int64(total.GetCalls())
	return u
}

type usageSummary struct {
	Prompt     int64                 `json:"total_prompt_tokens"`
	Completion int64                 `json:"total_completion_tokens"`
	Calls      int64                 `json:"total_calls"`
	ByModel    map[string]usageStats `json:"by_model" doc:"By PROVIDER:MODEL"`
	ByProvider map[string]usageStats `json:"by_provider"`
	ByDate     map[string]usageStats `json:"by_date"`
}

func (u *usageSummary) add(sign int64, report *reefv1.CostReport) {
	tally := func(into map[string]usageStats, key string, stats usageStats) {
		if into[key] = stats; stats.Calls == 0 {
			delete(into, key)
		}
	}
	for _, day := range report.GetByDay() {
		tally(u.ByDate, day.GetName(), u.ByDate[day.GetName()].plus(sign, day))
	}
	for _, total := range report.GetByModel() {
		provider, name, _ := strings.Cut(total.GetName(), "/")
		stats := u.ByModel[provider+":"+name].plus(sign, total)
		stats.ProviderID, stats.Model = provider, name
		tally(u.ByModel, provider+":"+name, stats)
		tally(u.ByProvider, provider, u.ByProvider[provider].plus(sign, total))
	}
}

func (s *server) usageRoutes(t table) {
	route(t, "GET /token-usage", "Count the tokens of all agents, by day and by model", s.tokenUsage)
}

func (s *server) tokenUsage(ctx context.Context, in *usageQuery) (usageSummary, error) {
	sum := usageSummary{ByModel: map[string]usageStats{}, ByProvider: map[string]usageStats{}, ByDate: map[string]usageStats{}}
	if in.Model != "" || in.Provider != "" {
		return sum, cannot("Reef can't count one model's or provider's tokens by day; read by_model or by_provider of the whole")
	}
	today, err := s.today(ctx)
	if err != nil {
		return sum, err
	}
	end := dateOr(in.End, today)
	start := dateOr(in.Start, end.AddDate(0, 0, -30))
	if start.After(end) {
		start, end = end, start
	}
	// A report always reaches to today, so what came after the end is taken away again.
	all, allErr := s.costSince(ctx, start, today)
	later, err := s.costSince(ctx, end.AddDate(0, 0, 1), today)
	sum.add(1, all)
	sum.add(-1, later)
	for _, day := range sum.ByDate {
		sum.Prompt, sum.Completion, sum.Calls = sum.Prompt+day.Prompt, sum.Completion+day.Completion, sum.Calls+day.Calls
	}
	return sum, cmp.Or(allErr, err)
}

func (s *server) costSince(ctx context.Context, first, today time.Time) (*reefv1.CostReport, error) {
	if first.After(today) {
		return &reefv1.CostReport{}, nil
	}
	return s.control.GetCost(ctx, &reefv1.CostQuery{Days: uint32(today.Sub(first)/(24*time.Hour)) + 1})
}

// today is the user's date, as midnight in UTC.
func (s *server) today(ctx context.Context) (time.Time, error) {
	config, err := s.config(ctx)
	if err != nil {
		return time.Time{}, err
	}
	zone, err := time.LoadLocation(cmp.Or(config.Get("user_timezone").String(), "Local"))
	if err != nil {
		return time.Time{}, err
	}
	year, month, day := time.Now().In(zone).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC), nil
}

func dateOr(text string, usual time.Time) time.Time {
	if date, err := time.Parse(time.DateOnly, text); err == nil {
		return date
	}
	return usual
}
