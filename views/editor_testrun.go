package views

import (
	"fmt"
	"hash/crc32"

	"millrace/app/adapter/agent"
	"millrace/app/core/paging"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/service/history"
)

// Trial is the test drawer: a form for the inputs, and the draft's latest test.
type Trial struct {
	Typed   map[string]string
	Refusal *problem.Error
	Run     *Run
	// Chat is a playbook's instead, and Finding a model's or a server's.
	Chat    []Exchange
	Finding *agent.ProbeResult
}

func (t Trial) findingNotice() *Notice {
	if t.Finding == nil {
		return nil
	}
	return &Notice{Tone: either(t.Finding.Works, Good, Bad), Text: capital(t.Finding.Message)}
}

func (e Editor) topics() string {
	if r := e.Test.latest(); r != nil {
		return r.ID.String()
	}
	if e.Test.Run == nil || e.Test.Run.Status.Ended() {
		return ""
	}
	return e.Test.Run.ID.String()
}

// Exchange is one message of a playbook's chat, and its answer.
type Exchange struct {
	Run        *history.Run
	Transcript Transcript
	Approvals  paging.Page[history.Approval]
}

// latest is the chat's last message, while that is being answered.
func (t Trial) latest() *history.Run {
	if n := len(t.Chat); n > 0 && !t.Chat[n-1].Run.Status.Ended() {
		return t.Chat[n-1].Run
	}
	return nil
}

// testFormID changes with the declarations of the inputs. Until then, what was typed stays.
func (e Editor) testFormID() string {
	return fmt.Sprintf("test-form-%x", crc32.ChecksumIEEE([]byte(value.Encode(e.Draft.Resource.Workflow.Spec.Get("inputs")))))
}

func (e Editor) testInputs() (fields []Field) {
	for _, in := range e.Draft.Resource.Workflow.Inputs {
		text, typed := e.Test.Typed[in.Name]
		if !typed {
			text = InputText(in, e.Sample.Inputs.Get(in.Name))
		}
		fields = append(fields, inputField(in, text, e.Test.Refusal))
	}
	return fields
}

// testProblems leaves out those of the inputs, which their fields show.
func (e Editor) testProblems() (all []located) {
	for _, p := range e.Test.Refusal.Problems {
		if !p.Path.HasPrefix("inputs") {
			all = append(all, e.locate(p))
		}
	}
	return all
}
