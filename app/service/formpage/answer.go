package formpage

import (
	"context"
	"net/http"
	"strings"
	"time"

	"millrace/app/core/access"
	"millrace/app/core/file"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/service/history"
)

const (
	// replyWait is how long one request waits for the run to reach its respond step.
	replyWait = 10 * time.Second
	// followTime is how long after sending a reply is waited for. A later one takes a reload.
	followTime = 5 * time.Minute
)

// Answer is all that a sender learns of their run. The zero value is a plain thank-you.
type Answer struct {
	// Text is Markdown.
	Text string
	// File has no ID unless the reply is a file.
	File file.File
	// Failed is set if the run failed before it replied, or replied with the status of an error.
	Failed bool
	// Pending is set if the run may still reply, and Soon if it is worth asking again at once.
	Pending, Soon bool
}

// Answer returns the answer for a receipt that Submission.Send has given to this sender. It may wait for it a while.
func (f *Forms) Answer(ctx context.Context, form Form, sender access.Caller, receiptText string) (Answer, error) {
	r, err := f.openReceipt(form, sender, receiptText)
	if err != nil {
		return Answer{}, err
	}
	wait := min(replyWait, max(followTime-time.Since(r.At), 0))
	reply, status, err := f.history.AwaitReply(ctx, form.Tenant, r.Run, wait)
	switch {
	case problem.Is(err, problem.NotFound): // Retention has deleted the run.
		return Answer{}, errNoAnswer
	case err != nil:
		return Answer{}, err
	case reply != nil:
		return answerOf(reply), nil
	case status == run.Completed || status == "": // It is empty if the workflow has no respond step.
		return Answer{}, nil
	case status == run.Failed || status == run.Cancelled:
		return Answer{Failed: true}, nil
	default:
		return Answer{Pending: true, Soon: wait > 0}, nil
	}
}

// answerOf leaves out an object or a list, which is meant for a program.
func answerOf(reply *history.Reply) Answer {
	answer := Answer{Failed: reply.Status >= http.StatusBadRequest}
	switch body := reply.Body.(type) {
	case string, value.Number, bool:
		if text := value.Text(body); strings.TrimSpace(text) != "" {
			answer.Text = text
		}
	default:
		answer.File, _ = file.From(body)
	}
	return answer
}
