package apptest

import (
	"net/http"

	"millrace/app/api"
)

// ChatTrigger is the beginning of the spec of a workflow that people can chat with.
const ChatTrigger = "triggers: {chat: {enabled: true}}\ninputs: [{name: message}]\n"

// SendMessage sends a chat message to a workflow, and returns the id of its run.
// after is the run of the message before, or "" to begin a chat.
func (c Client) SendMessage(workflow, text, after string) string {
	c.T.Helper()
	message := map[string]any{"inputs": map[string]string{"message": text}}
	if after != "" {
		message["after"] = after
	}
	return Must[api.Run](c, http.MethodPost, "/workflows/"+workflow+"/chat", toJSON(c.T, message)).ID
}
