package views

import (
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/app/service/chat"
	"millrace/app/service/history"
)

// Chat is a workflow's chat page.
type Chat struct {
	Workflow
	// Closed says why it takes no messages; "" if it does.
	Closed string
	// Messages has those that the workflow is given with the next one, and Older those before them.
	Messages, Older []ChatMessage
	// NextLength is how many messages to ask for to see earlier ones; 0 if there are none.
	NextLength int
	// Others has the last message of each of the reader's chats.
	Others []chat.Exchange

	Key     string
	Typed   map[string]string
	Refusal *problem.Error
}

// ChatMessage is a message and its answer or, until there is one, what its run is writing and asking.
type ChatMessage struct {
	chat.Exchange
	Writing   string
	Approvals []history.Approval
}

// ChatURL is a chat up to the message of a run or, for uuid.Nil, a new one.
func ChatURL(name string, last uuid.UUID) string {
	if last == uuid.Nil {
		return WorkflowURL(name) + "/chat"
	}
	return WorkflowURL(name) + "/chat?after=" + last.String()
}

// Last is nil in a new chat.
func (c Chat) Last() *ChatMessage {
	if len(c.Messages) == 0 {
		return nil
	}
	return &c.Messages[len(c.Messages)-1]
}

func (c Chat) topic() string {
	if m := c.Last(); m != nil {
		return m.ID.String()
	}
	return ""
}

func (c Chat) earlierURL() string { return c.With("messages", strconv.Itoa(c.NextLength)) }

func (c Chat) details() []workflow.Input {
	isMessage := func(in workflow.Input) bool { return in.Name == c.Definition.ChatInput() }
	return slices.DeleteFunc(slices.Clone(c.Definition.Inputs), isMessage)
}

func (c Chat) holdsBackTheNext(m ChatMessage) bool { return m.ID == c.Last().ID && !m.Status.Ended() }

// changesUnsignalled reports whether the page must ask for news of a message. It is signalled only about
// the run that the last message had when it was opened, and a retry is another run.
func (c Chat) changesUnsignalled(m ChatMessage) bool {
	if m.Status.Ended() {
		return m.CanRetry()
	}
	return m.ID != c.Last().ID || len(m.Earlier) > 0
}

func (m ChatMessage) answersWithData() bool {
	return strings.IndexAny(m.Answer, "{[") == 0 && asData(m.Answer) != m.Answer
}

// hasMoreThanText reports whether the result of a run with no answer holds anything else to look at.
func (m ChatMessage) hasMoreThanText() bool {
	result, _ := m.Result.Object() // It was written by Encode.
	return result.Without("text").Len() > 0
}

func (m ChatMessage) isCompleted() bool { return m.Status == run.Completed }

func (m ChatMessage) doing() string {
	var names []string
	for _, v := range m.Visits {
		if !v.Status.Ended() {
			names = append(names, m.Definition.Step(v.Step).Name)
		}
	}
	return strings.TrimSuffix(capital(m.Status)+": "+strings.Join(names, ", "), ": ")
}
