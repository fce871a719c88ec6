package integration

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"millrace/app/adapter/outbound"
	"millrace/app/core/template"
	"millrace/app/core/value"
)

var slack = provider{
	root:    func(*Call) string { return "" },
	guards:  map[string]template.Guard{"send-message message": noMention},
	actions: map[string]action{"send-message": sendMessage},
}

var (
	slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	slackSigils  = strings.NewReplacer("!", "%21", "@", "%40", "#", "%23")
)

// noMention also holds inside the author's own <address|label>, where a value can neither end the address nor turn it into a mention.
func noMention(v any, before string) string {
	text, open := slackEscapes.Replace(value.Text(v)), before[max(strings.LastIndexAny(before, "<>|"), 0):]
	if open == "<" && text != "" {
		text = slackSigils.Replace(text[:1]) + text[1:]
	}
	if strings.HasPrefix(open, "<") {
		text = strings.ReplaceAll(text, "|", "%7C")
	}
	return text
}

var slackRemedies = map[string]string{
	"channel_not_found": "Check channel; the app must be invited to a private one", "not_in_channel": "Invite the app to the channel",
	"invalid_auth": "Check the credential's secret", "not_authed": "Give the credential the app's bot token", "missing_scope": "Give the app the scope chat:write",
}

// With parse none, Slack makes no link or mention of its own accord.
func sendMessage(c *Call) (*value.Object, error) {
	thread := c.text("thread")
	if _, fraction, found := strings.Cut(thread, "."); found { // Written as a number, it has lost its last zeros.
		thread += "000000"[min(len(fraction), 6):]
	}
	reply, err := c.post("chat.postMessage", given("channel", c.text("channel"), "text", c.text("message"), "thread_ts", thread, "parse", "none"))
	if cause := cmp.Or(reply.Text("error"), "no reason"); err == nil && !reply.Bool("ok") {
		message := strings.TrimSuffix("Slack did not send the message: "+cause+". "+slackRemedies[cause], ". ")
		if err = outbound.Refusal(message); slices.Contains([]string{"ratelimited", "rate_limited", "internal_error", "fatal_error", "service_unavailable", "request_timeout"}, cause) {
			err = errors.New(message)
		}
	}
	return value.NewObject("channel", reply.Text("channel"), "ts", reply.Text("ts")), err
}
