// Package relay says where a provider's parser sends a reply as it arrives.
package relay

// Sink is the part of sdk.Stream that a reply needs.
type Sink interface {
	Text(string)
	Reasoning(string)
	Alive(unshown int)
}
