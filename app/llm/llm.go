// Package llm asks a model for one reply, through its provider's own SDK and
// our outbound client. It never retries: that is the engine's decision.
package llm

import (
	"millrace/app/resource"
	"millrace/app/value"
)

// Role says who wrote a message.
type Role string

// The roles.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
)

// Message is one turn of a conversation.
type Message struct {
	Role Role
	Text string
}

// Request asks a model to continue a conversation.
type Request struct {
	Model      resource.Model
	Credential *resource.Credential
	Messages   []Message
	// Arguments are laid over the model's own.
	Arguments *value.Object
}
