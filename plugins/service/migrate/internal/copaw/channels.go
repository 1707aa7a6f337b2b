package copaw

import (
	"slices"
	"strings"

	"github.com/reef/reef/plugins/service/migrate/internal/source"
)

// channel is how one that Reef has too is carried over.
type channel struct {
	credential string // It was set up if it has this.
	keys       string // As for [source.Node.Copy].
}

func channels() map[string]channel {
	return map[string]channel{
		"dingtalk":   {"client_id", "client_id client_secret message_type card_template_id card_template_key robot_code"},
		"discord":    {"bot_token", "bot_token http_proxy http_proxy_auth accept_bot_messages:listen_to_bots"},
		"feishu":     {"app_id", "app_id app_secret encrypt_key verification_token"},
		"imessage":   {"", "db_path poll_sec"},
		"matrix":     {"access_token", "homeserver user_id access_token"},
		"mattermost": {"bot_token", "url bot_token"},
		"qq":         {"app_id", "app_id client_secret markdown_enabled"},
		"telegram":   {"bot_token", "bot_token http_proxy http_proxy_auth"},
	}
}

func (r *reader) readChannels(a *agent, running bool) {
	var owners []string
	for name, settings := range a.settings.At("channels").Fields() {
		enabled := settings.At("enabled").Bool(false)
		switch known, ok := channels()[name]; {
		case name == "console": // Reef's terminal and console need no channel.
			settings.Skip()
		case !enabled && settings.At(known.credential).Text() == "" && (ok || !holdsCredential(settings)):
			settings.Skip()
		case !ok:
			settings.Skip()
			r.LeavePeople(a.name+"'s channel "+name, "Reef has no such channel")
		default:
			if settings.At("domain").Text() == "lark" {
				name = "lark"
			}
			settings.Copy(a.Agent, known.keys+" filter_tool_messages filter_thinking", "channels_config", name)
			access := r.access(a.name+"'s channel "+name, name, settings)
			access.Enabled = enabled && running
			access.Set(a.Agent, name)
			settings.SkipUsual("card_auto_layout:false thread_follow_without_mention:false max_reconnect_attempts:100 max_decoded_size:10485760")
			owners = append(owners, source.SoleOwner(name, append(settings.At("allow_from").Texts(), access.Senders...))...)
		}
	}
	if len(owners) > 0 {
		a.Set(owners, "owner")
	}
}

func holdsCredential(settings *source.Node) bool {
	return slices.ContainsFunc([]string{"bot_token", "access_token", "secret", "password", "sk", "twilio_auth_token"},
		func(key string) bool { return settings.At(key).Text() != "" })
}

// access maps two policies, for private chats and for groups, to Reef's one list.
func (r *reader) access(what, name string, settings *source.Node) source.Access {
	open := func(policy string) bool { return settings.At(policy) == nil || settings.At(policy).Text() == "open" }
	openChats, openGroups := open("dm_policy"), open("group_policy")
	ids, others := source.SenderIDs(name, settings.At("allow_from").Texts())
	access := source.Access{Senders: ids, Groups: []string{"*"}, MentionOnly: settings.At("require_mention").Bool(false)}
	if len(others) > 0 {
		r.LeavePeople(what+": "+strings.Join(others, ", ")+" in allow_from", "Reef needs the sender's id; admit them with `host channel pair "+name+" --member`")
	}
	r.Shared = r.Shared || openGroups && name != "imessage"
	switch {
	case openChats:
		access.Senders = append(access.Senders, "*")
		r.Enforced = append(r.Enforced, what+" was open to anyone. Those who aren't listed are now guests, with no files or commands")
	case openGroups:
		r.Enforced = append(r.Enforced, what+" answered anyone in a group. Now its allow-list holds there too")
	}
	if openChats && !openGroups || name == "imessage" { // On iMessage, CoPaw never wrote to a group.
		access.Groups = nil
		r.Enforced = append(r.Enforced, what+" answers in no group until allowed_groups names it")
	}
	return access
}

// address is where a session's messages go: a chat, or "user:ID". It is empty where CoPaw kept only part of an id.
func address(session string) string {
	for _, form := range [][2]string{
		{"telegram:", ""}, {"discord:ch:", ""}, {"discord:dm:", "user:"}, {"matrix:", ""}, {"mattermost_dm:", ""}, {"imessage:", "user:"}, {"qq:", "user:"},
	} {
		if id, ok := strings.CutPrefix(session, form[0]); ok && id != "" {
			return form[1] + id
		}
	}
	return ""
}
