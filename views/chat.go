package views

import (
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"millrace/app/core/file"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/app/service/chat"
	"millrace/app/service/history"
)

// Chat is a workflow's chat page.
type Chat struct {
	Workflow
	// WhyClosed says why the workflow takes no messages, or is "" if it does.
	WhyClosed string
	// Messages are those that the workflow is given along with the next one. Older are those before them.
	Messages []ChatMessage
	Older    []ChatMessage
	// NextLength is how many messages to ask for to see earlier ones, or 0 if there are none.
	NextLength int
	// Conversations has the last message of each of the reader's chats.
	Conversations []chat.Exchange

	// Key tells a second press of Send from a second message.
	Key string
	// Typed has the text of each input's field, by name.
	Typed   map[string]string
	Refusal *problem.Error
}

// ChatMessage is a message and its answer.
type ChatMessage struct {
	chat.Exchange
	// PartialAnswer and Approvals are set only while the message's run has not ended.
	PartialAnswer string
	Approvals     []history.Approval
}

// ChatURL returns the address of the chat that ends with the given run, or of a new chat for uuid.Nil.
func ChatURL(name string, last uuid.UUID) string {
	if last == uuid.Nil {
		return WorkflowURL(name) + "/chat"
	}
	return WorkflowURL(name) + "/chat?after=" + last.String()
}

// Last returns the last message, or nil in a new chat.
func (c Chat) Last() *ChatMessage {
	if len(c.Messages) == 0 {
		return nil
	}
	return &c.Messages[len(c.Messages)-1]
}

// topic returns the signal that the page follows, which is the last message's run.
func (c Chat) topic() string {
	if m := c.Last(); m != nil {
		return m.ID.String()
	}
	return ""
}

func (c Chat) earlierURL() string { return c.URLWith("messages", strconv.Itoa(c.NextLength)) }

// otherInputs returns the workflow's inputs without the one that takes the message.
func (c Chat) otherInputs() []workflow.Input {
	isMessage := func(in workflow.Input) bool { return in.Name == c.Definition.ChatInput() }
	return slices.DeleteFunc(slices.Clone(c.Definition.Inputs), isMessage)
}

// blocksNextMessage reports whether the next message must wait until m has been answered.
func (c Chat) blocksNextMessage(m ChatMessage) bool { return m.ID == c.Last().ID && !m.Status.Ended() }

// needsPolling reports whether a message can change without a signal. The page is signalled only about the run that
// the last message had when the page was opened, and a retry is another run.
func (c Chat) needsPolling(m ChatMessage) bool {
	if m.Status.Ended() {
		return m.CanRetry()
	}
	return m.ID != c.Last().ID || len(m.Earlier) > 0
}

func (m ChatMessage) isCompleted() bool { return m.Status == run.Completed }

// answerIsData reports whether the answer is a JSON list or object.
func (m ChatMessage) answerIsData() bool {
	return strings.IndexAny(m.Answer, "{[") == 0 && parseStructured(m.Answer) != nil
}

// answerFiles lists the files in the run's result, and those that its text names.
func (m ChatMessage) answerFiles() []file.File {
	files := file.Within(decoded(m.Result))
	for _, named := range filesNamedIn(m.Answer) {
		if !slices.Contains(files, named) {
			files = append(files, named)
		}
	}
	return files
}

// hasMoreThanText reports whether the run's result holds anything besides its text.
func (m ChatMessage) hasMoreThanText() bool {
	result, _ := m.Result.Object() // A result that is not an object has no members to show.
	return result.Without("text").Len() > 0
}

// progress returns the run's status and the steps that it is at, such as "Running: Look up the order".
func (m ChatMessage) progress() string {
	var names []string
	for _, v := range m.Visits {
		if !v.Status.Ended() {
			names = append(names, m.Definition.Step(v.Step).Name)
		}
	}
	if len(names) == 0 {
		return capitalize(m.Status)
	}
	return capitalize(m.Status) + ": " + strings.Join(names, ", ")
}
