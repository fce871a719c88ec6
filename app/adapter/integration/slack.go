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
	basePath: func(*Call) string { return "" },
	guards:   map[actionInput]template.Guard{{action: "send-message", input: "message"}: escapeSlackMentions},
	actions:  map[string]action{"send-message": slackSendMessage},
}

var (
	slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// slackMentionEscapes replaces the characters that, straight after a "<", make a mention of a link.
	slackMentionEscapes = strings.NewReplacer("!", "%21", "@", "%40", "#", "%23")
)

// escapeSlackMentions keeps a value from becoming a mention or a link. Inside the address of the author's
// own <address|label>, it also keeps the value from ending the address or turning it into a mention.
func escapeSlackMentions(v any, before string) string {
	text := slackEscapes.Replace(value.Text(v))
	last := strings.LastIndexAny(before, "<>|")
	inAddress := last >= 0 && before[last] == '<'
	if !inAddress || text == "" {
		return text
	}
	if strings.HasSuffix(before, "<") {
		text = slackMentionEscapes.Replace(text[:1]) + text[1:]
	}
	return strings.ReplaceAll(text, "|", "%7C")
}

func slackSendMessage(c *Call) (*value.Object, error) {
	reply, err := c.post("chat.postMessage", omitEmpty(
		"channel", c.input("channel"),
		"text", c.input("message"),
		"thread_ts", padSlackTimestamp(c.input("thread")),
		"parse", "none", // Slack then makes no link or mention of its own accord.
	))
	if err != nil {
		return nil, err
	}
	if !reply.Bool("ok") {
		return nil, slackError(cmp.Or(reply.Text("error"), "no reason"))
	}
	return value.NewObject("channel", reply.Text("channel"), "ts", reply.Text("ts")), nil
}

// padSlackTimestamp restores the trailing zeros that a timestamp loses when it is written as a number.
func padSlackTimestamp(timestamp string) string {
	const decimals = 6
	_, fraction, ok := strings.Cut(timestamp, ".")
	if !ok {
		return timestamp
	}
	return timestamp + strings.Repeat("0", max(decimals-len(fraction), 0))
}

var slackRemedies = map[string]string{
	"channel_not_found": "Check channel; the app must be invited to a private one",
	"not_in_channel":    "Invite the app to the channel",
	"invalid_auth":      "Check the credential's secret",
	"not_authed":        "Give the credential the app's bot token",
	"missing_scope":     "Give the app the scope chat:write",
}

var slackTransientCodes = []string{
	"ratelimited", "rate_limited", "internal_error", "fatal_error", "service_unavailable", "request_timeout",
}

// slackError returns the error for one of Slack's error codes, which it sends with the status 200.
func slackError(code string) error {
	message := "Slack did not send the message: " + code
	if remedy, ok := slackRemedies[code]; ok {
		message += ". " + remedy
	}
	if slices.Contains(slackTransientCodes, code) {
		return errors.New(message)
	}
	return outbound.Refusal(message)
}
