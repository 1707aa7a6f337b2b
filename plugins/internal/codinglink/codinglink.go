// Package codinglink is what the coding skill and the workbench say to each other: JSON, over HTTP on a Unix socket.
package codinglink

// Plugin is the skill's name. The socket and the token are in its private folder, which no other plugin is granted.
// The token is for kernels that can keep a process from a file, but not from a socket.
const (
	Plugin = "coding"
	Socket = "workbench.sock"
	Token  = "workbench.token"
)

// The actions, each a path.
const (
	Start  = "start"
	Say    = "say"
	Answer = "answer"
	Status = "status"
)

// Request asks for an action. The answer is text.
type Request struct {
	Task     string `json:"task,omitempty"`
	Runtime  string `json:"runtime,omitempty"`
	Folder   string `json:"folder,omitempty"`
	Text     string `json:"text,omitempty"`
	Question string `json:"question,omitempty"`
	Allow    bool   `json:"allow,omitempty"`
	// Approved is the description that the owner has agreed to. Without it nothing is done, and the answer is that description.
	Approved string `json:"approved,omitempty"`
}
