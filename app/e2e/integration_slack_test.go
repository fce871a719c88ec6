package e2e

import (
	"testing"
)

func TestEverySlackAction(t *testing.T) {
	t.Parallel()
	const escaped = `{"channel":"#a","text":"<@U1> /merge\n&lt;!here&gt; &amp; a|b <%21here%7Cx|see>","parse":"none"}`
	testActions(t, "slack", "", []actionCase{
		{
			action: "send-message",
			with:   `channel: '#a', message: "<@U1> {{ inputs.t }} <{{ '!here|x' }}|see>"`,
			exchanges: []exchange{
				succeeds("POST", `{"ok": false, "error": "internal_error"}`),
				succeeds("POST /chat.postMessage "+escaped, `{"ok": true, "ts": "1.2"}`),
			},
			want: `"ts":"1.2"`,
		},
		{
			action:    "send-message",
			with:      "channel: a, message: m, thread: 17.123450",
			exchanges: []exchange{succeeds(`"thread_ts":"17.123450"`, `{"ok": false, "error": "not_in_channel"}`)},
			want:      "not_in_channel. Invite the app",
		},
		{
			action: "send-message",
			with:   `channel: '{{ "" }}', message: m`,
			want:   "with.channel, once its placeholders were filled in: is required",
		},
	})
}
