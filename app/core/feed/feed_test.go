package feed_test

import (
	"strings"
	"testing"

	"millrace/app/core/feed"
	"millrace/app/core/value"
)

func rss(items string) string {
	return `<rss version="2.0"><channel><title>Mill</title><link>https://mill.example/</link>` + items + `</channel></rss>`
}

func mustParse(t *testing.T, text string) []*value.Object {
	t.Helper()
	items, err := feed.Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return value.NewObject("items", items).Objects("items")
}

func TestEveryKindOfFeedGivesTheSameItem(t *testing.T) {
	const want = `{"id":"n1","title":"Rye & Jo’s <oats>","url":"https://mill.example/1?a=1&b=2",` +
		`"date":"2031-06-05T12:30:00Z","summary":"Fresh flour. Café open."}`
	for kind, text := range map[string]string{
		"RSS 2.0": rss(`<item><media:title>No</media:title><title><![CDATA[Rye &amp; Jo&#8217;s <oats>]]></title>
			<atom:link rel="self" href="/no"/><link> https://mill.example/1?a=1&amp;b=2 </link>
			<guid isPermaLink="false">n1</guid><pubDate>Thu, 05 Jun 2031 14:30:00 +0200</pubDate>
			<description>&lt;p>Fresh &lt;b>flour&lt;/b>.&lt;/p>&lt;p>Caf&amp;eacute; open.&lt;/p></description></item>`),
		"careless RSS": "Notice: x\n" + rss(`<item><title>Rye & Jo&rsquo;s &lt;oats></title><link>/1?a=1&b=2</link>
			<guid>n1</guid><pubdate>Mon, 5 June 2031 14:30 CEST</pubdate>
			<description><p>Fresh`+"\x0b"+`flour.<br>Caf&eacute; open.</description></item>`) + "<p>0.2 s",
		"RSS 1.0": `<?xml version="1.0" encoding="ISO-8859-1"?><rdf:RDF xmlns="http://purl.org/rss/1.0/">
			<channel><items><rdf:Seq/></items></channel>
			<item rdf:about="n1"><title>Rye &amp; Jo’s &lt;oats></title><link>https://mill.example/1?a=1&amp;b=2</link>
			<dc:date>2031-06-05T12:30Z</dc:date><content:encoded>Fresh flour. Café open.</content:encoded></item></rdf:RDF>`,
		"Atom": `<a:feed xmlns:a="http://www.w3.org/2005/Atom" xml:base="https://mill.example/"><a:entry><a:id>n1</a:id>
			<a:title type="html">&lt;i>Rye&lt;/i> &amp;amp; Jo’s &amp;lt;oats></a:title>
			<a:link rel="edit" href="no"/><a:link href="1?a=1&amp;b=2"/>
			<a:updated>2032-01-01T00:00:00Z</a:updated><a:published>2031-06-05T08:30:00-04:00</a:published>
			<a:content type="xhtml"><div><p>Fresh <b>flour</b>.</p><p>Café open.</p></div></a:content></a:entry></a:feed>`,
	} {
		if items := mustParse(t, text); len(items) != 1 || value.Encode(items[0]) != want {
			t.Errorf("%s: got %d items, first %s", kind, len(items), value.Encode(items[0]))
		}
	}
}

func TestItemsWithoutAnIDAreToldApart(t *testing.T) {
	const older = `<item><title>A</title></item><item><title>B</title></item>
		<item><title>C</title><link>https://mill.example/status</link></item>
		<item><title>D</title><link>https://mill.example/status</link></item>`
	before := mustParse(t, rss(older))
	after := mustParse(t, rss(`<item><link>https://mill.example/new</link></item>`+older))
	ids := map[string]bool{}
	for i, item := range before {
		ids[item.Text("id")] = true
		if item.Text("id") != after[i+1].Text("id") {
			t.Errorf("the id of %s has changed", item.Text("title"))
		}
	}
	if len(ids) != 4 || after[0].Text("id") != "https://mill.example/new" {
		t.Errorf("got %v and %s", ids, after[0].Text("id"))
	}
}

func TestDates(t *testing.T) {
	for text, want := range map[string]string{
		"Do, 05 Jun 2031 14:30:00 GMT+0200": "2031-06-05T12:30:00Z",
		"Thursday, June 5th, 2031 - 2:30pm": "2031-06-05T14:30:00Z",
		"Jun 5, 2031 12:05 AM EDT":          "2031-06-05T04:05:00Z",
		"5 Sept 2031":                       "2031-09-05T00:00:00Z",
		"2031/06/05 14:30:00 +0900 JST":     "2031-06-05T05:30:00Z",
		"2031-06-05 14:30:00 UTC":           "2031-06-05T14:30:00Z",
		"05/06/2031":                        "",
		"":                                  "",
	} {
		if got := mustParse(t, rss("<item><pubDate>"+text+"</pubDate></item>"))[0].Text("date"); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestWhatIsNoFeedIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"<!doctype html><html><body>Sign in</body></html>": "starts with <html>",
		"<rss><channel><item><title>Cut":                   "before <title> is closed",
		`<!DOCTYPE rss [<!ENTITY a "b">]>` + rss(""):       "declares entities",
	} {
		if _, err := feed.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(rss(`<item><title>a &amp; b</title><link>/1</link><pubDate>Jun 5, 2031 1:00 PM</pubDate></item>`))
	f.Fuzz(func(t *testing.T, text string) {
		items, _ := feed.Parse(text)
		for _, item := range items {
			if item.(*value.Object).Text("id") == "" {
				t.Fatalf("%s has no id", value.Encode(item))
			}
		}
	})
}
