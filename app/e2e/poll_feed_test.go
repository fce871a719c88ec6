package e2e

import (
	"fmt"
	"net/http"
	"testing"

	. "millrace/app/e2e/apptest"
)

func TestAPollWatchesAnRSSFeed(t *testing.T) {
	t.Parallel()
	// The feed is in Latin-1, which only its declaration says.
	rss := func(items string) http.HandlerFunc {
		body := `<?xml version="1.0" encoding="ISO-8859-1"?><rss version="2.0"><channel>` + items + `</channel></rss>`
		return Reply(200, body, "Content-Type", "application/rss+xml")
	}
	const older = `<item><guid>1</guid><title>Rye</title></item>`
	const newer = "<item><link>https://mill.example/2</link><title>Gr\xfctze</title></item>"
	m := Serve(t)
	f := newFeed(m, rss(older))
	trigger := fmt.Sprintf(`
triggers:
  poll:
    enabled: true
    intervalSeconds: 100
    http: {url: %q}
    items: "{{ output.body | fromfeed }}"
`, f.peer.URL)
	first := f.waitForPollAfter(func() { m.Apply(WorkflowYAML("feed", trigger+ConstantSpec(`"{{ trigger.title }}"`))) })
	Equal(t, first.Items, 1)

	f.pollNow(rss(newer + older))
	f.pollNow(rss(newer + older))
	Equal(t, f.startedItems(), `"Grütze"`)
}
