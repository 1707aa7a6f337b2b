package discordtest

// User is a person or a bot.
type User struct {
	ID            string `json:"id"`
	Username      string `json:"username"`
	Discriminator string `json:"discriminator"`
	GlobalName    string `json:"global_name,omitempty"`
	Bot           bool   `json:"bot,omitempty"`
}

// Person returns a user who is no bot.
func Person(id, username string) User { return User{ID: id, Username: username, Discriminator: "0"} }

// Bot returns the bot's own user.
func Bot() User { return User{ID: BotID, Username: "reef", Discriminator: "4242", Bot: true} }

// Message is one in a channel.
type Message struct {
	ID          string       `json:"id"`
	ChannelID   string       `json:"channel_id"`
	GuildID     string       `json:"guild_id,omitempty"`
	WebhookID   string       `json:"webhook_id,omitempty"`
	Type        int          `json:"type"`
	Flags       int          `json:"flags"`
	Author      User         `json:"author"`
	Content     string       `json:"content"`
	Mentions    []User       `json:"mentions"`
	Attachments []Attachment `json:"attachments"`
	Embeds      []any        `json:"embeds,omitempty"`
	Components  []Component  `json:"components"`
	Answered    *Message     `json:"referenced_message,omitempty"`
	Forwarded   []Snapshot   `json:"message_snapshots,omitempty"`
	// Pings says that its text could alert those whom it names.
	Pings bool `json:"-"`
	nonce string
}

// Snapshot is a forwarded message.
type Snapshot struct {
	Message Message `json:"message"`
}

// Attachment is a file in a message.
type Attachment struct {
	ID          string  `json:"id"`
	Filename    string  `json:"filename"`
	ContentType string  `json:"content_type,omitempty"`
	Size        int     `json:"size"`
	URL         string  `json:"url"`
	Duration    float64 `json:"duration_secs,omitempty"`
	Waveform    []byte  `json:"waveform,omitempty"`
	Data        []byte  `json:"-"`
}

// Component is a row, or a button in one.
type Component struct {
	Type       int         `json:"type"`
	Style      int         `json:"style,omitempty"`
	Label      string      `json:"label,omitempty"`
	CustomID   string      `json:"custom_id,omitempty"`
	Components []Component `json:"components,omitempty"`
}
