package views

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"millrace/app/adapter/agent"
	"millrace/app/core/journal"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/service/history"
)

// TranscriptLength is how many entries a transcript shows at a time.
const TranscriptLength = 60

// Transcript is what was said and done in an agent's turn.
type Transcript struct {
	Frame
	history.Transcript
	At run.VisitRef
}

// speech is a prompt or a reply, with its calls. A result whose reply is on an earlier page has one with no entry.
type speech struct {
	history.Entry
	id      string
	writing bool
	calls   []toolCall
}

// toolCall has its result's entry or, until there is one, whichever says most.
type toolCall struct {
	history.Entry
	id, arguments, wholeURL string
	// open is where a call with no result stands.
	open run.Status
}

func placeURL(at run.VisitRef, below string) string {
	return fmt.Sprintf("%s%s?item=%d&round=%d", workURL(at), below, at.Item, at.Round)
}

func (t Transcript) speeches() (all []speech) {
	outcomes := map[string]history.Entry{}
	for _, e := range slices.Backward(t.Items) {
		if e.Kind == journal.Begun || e.Kind == journal.Result {
			outcomes[e.Key] = e
		}
	}
	for _, e := range slices.Backward(t.Items) {
		s := speech{Entry: e, id: t.id(e.Kind, e.Key)}
		if e.Kind == journal.Discarded {
			s.id += itoa(e.Number)
		}
		for i, call := range e.Calls {
			s.calls = append(s.calls, t.call(e.CallKey(i), call, outcomes[e.CallKey(i)]))
			delete(outcomes, e.CallKey(i))
		}
		if e.Kind != journal.Begun && e.Kind != journal.Result {
			all = append(all, s)
		} else if outcomes[e.Key].Number == e.Number {
			all = append(all, speech{id: s.id, calls: []toolCall{t.call(e.Key, journal.Call{}, e)}})
		}
	}
	for _, e := range t.Writing {
		all = append(all, speech{Entry: history.Entry{Entry: e}, id: t.id(e.Kind, e.Key), writing: true})
	}
	return all
}

func (t Transcript) id(kind journal.Kind, key string) string {
	return fmt.Sprintf("%s-%s-%d-%d-%d-%x", kind, shortID(t.At.Run), t.At.Visit, t.At.Item, t.At.Round, key)
}

func (t Transcript) call(key string, asked journal.Call, outcome history.Entry) toolCall {
	c := toolCall{Entry: outcome, id: t.id("call", key), arguments: asked.Arguments, open: t.Status, wholeURL: t.wholeURL(outcome)}
	c.Tool = cmp.Or(c.Tool, strings.Replace(asked.Name, "__", "/", 1))
	return c
}

// wholeURL is empty if the page has all of the entry's text.
func (t Transcript) wholeURL(e history.Entry) string {
	if e.Bytes <= len(e.Text) {
		return ""
	}
	return placeURL(t.At, "/transcript/"+itoa(e.Number))
}

// thinking is true while a model has been asked, and has said nothing yet.
func (t Transcript) thinking() bool {
	return t.Status == run.Running && t.Writing == nil && (len(t.Items) == 0 || t.Items[0].Kind != journal.Begun && t.Items[0].Calls == nil)
}

func (s speech) speaker() (iconName, name string) {
	if s.Kind == journal.Prompt {
		return "user", "Prompt"
	}
	return "bot", cmp.Or(s.Agent, "Model")
}

func (s speech) caption() string {
	if s.Attempt == 0 && !s.writing {
		return joinSome(s.Model, keptReason)
	}
	return joinSome(s.Model, spending(s.Usage))
}

const keptReason = "kept from the earlier run"

func (s speech) isJSON() bool {
	return structured(s.Text) != nil || s.writing && strings.HasPrefix(s.Text, "{")
}

// structured is nil unless a text is a JSON list or object.
func structured(text string) any {
	if v, err := value.Parse([]byte(text)); err == nil && strings.ContainsAny(text, "{[") {
		return v
	}
	return nil
}

func asData(text string) any {
	if v := structured(text); v != nil {
		return v
	}
	return text
}

func (c toolCall) state() (Tone, string) {
	switch {
	case c.Kind == journal.Result && c.Failed && strings.HasPrefix(c.Text, agent.RefusalPrefix):
		return Bad, "Refused"
	case c.Kind == journal.Result && c.Failed:
		return Bad, "Failed"
	case c.Kind == journal.Result:
		return Good, "Done"
	case c.open != "":
		return Tone(c.open), capital(c.open)
	default:
		return Plain, "No result"
	}
}

func (c toolCall) gist() string {
	arguments, _ := structured(c.arguments).(*value.Object)
	var words []string
	for key, v := range arguments.All() {
		words = append(words, key+": "+value.Shorten(value.Text(v), 100))
	}
	return value.Printable(value.Shorten(strings.Join(words, ", "), 200))
}

func (c toolCall) cutNote() string {
	if c.Bytes <= agent.MaxResultBytes {
		return ""
	}
	return fmt.Sprintf("The model was shown the first %d KiB of %s KiB.", agent.MaxResultBytes>>10, grouped(c.Bytes>>10))
}
