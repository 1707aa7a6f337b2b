package usage_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/reef/reef/plugins/service/workbench/internal/app"
	"github.com/reef/reef/plugins/service/workbench/internal/bench"
	"github.com/reef/reef/plugins/service/workbench/internal/benchtest"
)

type total struct {
	Name           string
	Turns, Counted int64
	Tokens         *int64
	USD            *float64
}

type dashboard struct {
	Total total
	Trend []total
	By    map[string][]total
}

func filled(t *testing.T) *benchtest.Server {
	t.Parallel()
	s := benchtest.Start(t, func(o *app.Options) { o.Settings.UsageWindowHours, o.Settings.Aliases["kimi"] = 2, "Moon" })
	const day = 24 * time.Hour
	for i, turn := range []struct {
		owner        int64
		runtime, dir string
		age          time.Duration
		tokens       *int64
	}{
		{s.Ann.ID, "kimi", "/w/=1+1;@A1", 0, nil},
		{s.Ann.ID, "qwen", "/w/007", 3 * time.Hour, new(int64(10))},
		{s.Ann.ID, "qwen", "/w/a", 20 * day, new(int64(100))},
		{s.Ann.ID, "qwen", "/w/a", 200 * day, new(int64(1000))},
		{s.Ann.ID, "qwen", "/w/a", 400 * day, new(int64(10000))},
		{s.Bob.ID, "qwen", "/w/b", 0, new(int64(5))},
	} {
		chat, at := bench.Session{Owner: turn.owner, Runtime: turn.runtime, Dir: turn.dir}, time.Now().Add(-turn.age)
		if err := s.Bench.Meter.Record(t.Context(), chat, bench.Turn{ID: fmt.Sprint(i), StartedAt: at, EndedAt: at, Outcome: bench.Running, Tokens: turn.tokens}); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func TestSums(t *testing.T) {
	s := filled(t)
	for _, test := range []struct {
		who         *benchtest.Account
		query, want string
	}{
		{s.Ann, "period=window", "1 turns, none counted, most by Moon"},
		{s.Ann, "period=week&zone=Asia/Kolkata", "2 turns, 10 tokens in 1, most by Moon"},
		{s.Ann, "period=month", "3 turns, 110 tokens in 2, most by Qwen"},
		{s.Ann, "period=year", "4 turns, 1110 tokens in 3, most by Qwen"},
		{s.Ann, "period=year&project=a", "2 turns, 1100 tokens in 2, most by Qwen"},
		{s.Ann, "period=window&scope=everyone", "2 turns, 5 tokens in 1, most by Moon"},
		{s.Bob, "period=year", "1 turns, 5 tokens in 1, most by Qwen"},
	} {
		var d dashboard
		test.who.Call(http.MethodGet, "/api/usage/dashboard?"+test.query, nil, &d)
		tokens, charted := "none counted", int64(0)
		if d.Total.Tokens != nil {
			tokens = fmt.Sprintf("%d tokens in %d", *d.Total.Tokens, d.Total.Counted)
		}
		for _, step := range d.Trend {
			charted += step.Turns
		}
		if got := fmt.Sprintf("%d turns, %s, most by %s", d.Total.Turns, tokens, d.By["runtime"][0].Name); got != test.want || charted != d.Total.Turns || d.Total.USD != nil {
			t.Errorf("%s: got %s, with %d in the chart and the cost %v", test.query, got, charted, d.Total.USD)
		}
	}
	for query, code := range map[string]string{
		"dashboard?scope=everyone": "not_installer", "export?format=csv&scope=everyone": "not_installer",
		"dashboard?period=ever": "validation", "dashboard?zone=Nowhere": "validation", "export": "validation",
	} {
		if answer := s.Bob.Do(http.MethodGet, "/api/usage/"+query, nil); answer.Code() != code {
			t.Errorf("%s: %s", query, answer.Body)
		}
	}
	if body := s.Bob.Do(http.MethodGet, "/api/usage/export?format=json&user=ann", nil).Body; body != "[]\n" {
		t.Errorf("a filter shows another's turns: %s", body)
	}
}

func TestCSVKeepsTextAsTextAndGapsEmpty(t *testing.T) {
	s := filled(t)
	s.Restart()
	rows, err := csv.NewReader(strings.NewReader(s.Ann.Do(http.MethodGet, "/api/usage/export?format=csv", nil).Body)).ReadAll()
	var got []string
	for _, row := range rows {
		got = append(got, strings.Join([]string{row[5], row[6], row[13]}, "|"))
	}
	if want := "project|outcome|tokens '=1+1;'@A1|interrupted| '007|interrupted|10"; err != nil || strings.Join(got, " ") != want {
		t.Errorf("got %q, %v", got, err)
	}
}
