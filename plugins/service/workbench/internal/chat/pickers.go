package chat

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"maps"
	"net/http"
	"slices"

	"github.com/coder/acp-go-sdk"

	"github.com/reef/reef/plugins/service/workbench/internal/bench"
)

// The categories of option. A mode can't be picked, since some turn a runtime's questions off.
const (
	categoryMode   = "mode"
	categoryModel  = "model"
	categoryEffort = "thought_level"
)

const maxOffered = 1000

// offers are what a runtime says of itself. Its lists are replaced, and never changed.
type offers struct {
	Pickers  []picker  `json:"pickers,omitempty"`
	Commands []command `json:"commands,omitempty"`
	Mode     string    `json:"mode,omitempty"`
	// Used and Size are of its context, in tokens.
	Used int64 `json:"used"`
	Size int64 `json:"size"`
}

type picker struct {
	Category string `json:"category"`
	Value    string `json:"value"`
	// Choices are pairs of a value and its name.
	Choices [][2]string `json:"choices"`
	// option is its id. One without is set by session/set_model.
	option acp.SessionConfigId
}

func (p picker) has(value string) bool {
	return slices.ContainsFunc(p.Choices, func(choice [2]string) bool { return choice[0] == value })
}

// name is that of the current choice.
func (p picker) name() string {
	if i := slices.IndexFunc(p.Choices, func(choice [2]string) bool { return choice[0] == p.Value }); i >= 0 {
		return cmp.Or(p.Choices[i][1], p.Value)
	}
	return p.Value
}

// valueOf takes a choice's value or its name.
func (p picker) valueOf(text string) string {
	if i := slices.IndexFunc(p.Choices, func(choice [2]string) bool { return choice[1] == text }); i >= 0 && text != "" && !p.has(text) {
		return p.Choices[i][0]
	}
	return text
}

type command struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

func commandsOf(all []acp.AvailableCommand) (commands []command) {
	for _, c := range all[:min(len(all), maxOffered)] {
		commands = append(commands, command{clip(c.Name, 100), clip(c.Description, 300)})
	}
	return commands
}

// offer takes the pickers from an answer, in place of those of the same category.
func (a *agent) offer(answer opened) {
	if models := answer.Models; models != nil {
		p := picker{Category: categoryModel, Value: models.CurrentModelID}
		for _, m := range models.AvailableModels {
			p.Choices = append(p.Choices, [2]string{m.ModelID, cmp.Or(m.Name, m.ModelID)})
		}
		a.setPicker(p)
	}
	if answer.ConfigOptions != nil { // They are all that there are.
		a.offers.Pickers = slices.DeleteFunc(slices.Clone(a.offers.Pickers), func(p picker) bool { return p.option != "" })
	}
	for _, option := range answer.ConfigOptions {
		if s := option.Select; s != nil && s.Category != nil && (*s.Category == categoryModel || *s.Category == categoryEffort) {
			a.setPicker(picker{string(*s.Category), string(s.CurrentValue), choicesOf(s.Options), s.Id})
		}
	}
	a.offerModes(answer)
}

func choicesOf(options acp.SessionConfigSelectOptions) (choices [][2]string) {
	var all []acp.SessionConfigSelectOption
	if options.Ungrouped != nil {
		all = *options.Ungrouped
	} else if options.Grouped != nil {
		for _, group := range *options.Grouped {
			all = append(all, group.Options...)
		}
	}
	for _, option := range all {
		choices = append(choices, [2]string{string(option.Value), option.Name})
	}
	return choices
}

func (a *agent) setPicker(p picker) {
	p.Choices = append([][2]string{}, p.Choices[:min(len(p.Choices), maxOffered)]...)
	all := append(slices.DeleteFunc(slices.Clone(a.offers.Pickers), func(other picker) bool { return other.Category == p.Category }), p)
	slices.SortFunc(all, func(a, b picker) int { return cmp.Compare(a.Category, b.Category) })
	a.offers.Pickers = all
}

func (a *agent) picker(category string) (picker, bool) {
	if i := slices.IndexFunc(a.offers.Pickers, func(p picker) bool { return p.Category == category }); i >= 0 {
		return a.offers.Pickers[i], true
	}
	return picker{}, false
}

// set has the runtime use a value.
func (a *agent) set(ctx context.Context, category, value string) error {
	a.mu.Lock()
	p, ok := a.picker(category)
	id := a.id
	a.mu.Unlock()
	if !ok {
		return problem("%s offers no such choice.", a.name)
	} else if p.Value == value {
		return nil
	}
	method, params := acp.AgentMethodSessionSetConfigOption, map[string]any{"sessionId": id, "configId": p.option, "value": value}
	if p.option == "" {
		method, params = "session/set_model", map[string]any{"sessionId": id, "modelId": value}
	}
	answer, err := acp.SendRequest[opened](a.conn, ctx, method, params)
	if err != nil {
		return a.explain(err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	p.Value = value
	a.setPicker(p)
	a.offer(answer)
	return nil
}

// applyPicks prefers this chat's own pick, then its owner's last, and then the profile's model. The model decides which efforts there are.
func (a *agent) applyPicks() {
	for _, usual := range [][2]string{{categoryModel, a.launch.Model}, {categoryEffort, ""}} {
		category, last := usual[0], ""
		err := a.chats.DB.QueryRowContext(a.life, "SELECT value FROM last_picks WHERE owner = ? AND runtime = ? AND category = ?",
			a.session.Owner, a.session.Runtime, category).Scan(&last)
		a.mu.Lock()
		p, _ := a.picker(category)
		if !p.has(last) {
			last = ""
		}
		wanted := cmp.Or(a.picks[category], last, p.valueOf(usual[1]))
		a.mu.Unlock()
		if wanted != "" && (err == nil || errors.Is(err, sql.ErrNoRows)) {
			err = a.set(a.life, category, wanted)
		}
		if wanted != "" && err != nil && a.life.Err() == nil {
			a.warn("%q couldn't be chosen. %v", wanted, err)
		}
	}
}

// pick sets a value that the owner has chosen, and remembers it.
func (c *chat) pick(ctx context.Context, category, value string) error {
	c.mu.Lock()
	a := c.agent
	ready := a != nil && a.ready
	c.mu.Unlock()
	if !ready {
		return bench.Refuse(http.StatusConflict, "invalid_state", "%s isn't running", c.name)
	}
	ctx, cancel := context.WithTimeout(ctx, c.chats.patience.start)
	defer cancel()
	if err := a.set(ctx, category, value); err != nil {
		return bench.Refuse(http.StatusConflict, "refused", "%v", err)
	}
	if _, err := c.chats.DB.ExecContext(ctx, "REPLACE INTO last_picks (owner, runtime, category, value) VALUES (?, ?, ?, ?)", c.session.Owner, c.session.Runtime, category, value); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.keep(func(k *kept) { k.picks = withPick(k.picks, category, value) })
}

func withPick(picks map[string]string, category, value string) map[string]string {
	picks = maps.Clone(picks)
	picks[category] = value
	return picks
}
