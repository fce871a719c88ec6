// Package feed reads the items of RSS and Atom feeds.
package feed

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"millrace/app/core/value"
	"millrace/app/core/xmlvalue"
)

// Parse returns an object with id, title, url, date and summary for each item, in the feed's order.
func Parse(text string) ([]any, error) {
	root, err := xmlvalue.ReadForgiving(text)
	if err != nil {
		return nil, err
	}
	if !slices.Contains([]string{"rss", "RDF", "feed"}, root.Name.Local) {
		const message = "the text is no RSS or Atom feed: it starts with <%s>; check that the address is the feed's own"
		return nil, fmt.Errorf(message, value.Shorten(root.Name.Local, 80))
	}
	channel := cmp.Or(firstNamed(root, "channel"), root)
	base := baseOf(root, resolve(&url.URL{}, linkOf(channel)))

	// RSS 1.0 has its items beside the channel, and the others have them inside it.
	elements := slices.Concat(named(channel, "item"), named(channel, "entry"))
	if channel != root {
		elements = append(elements, named(root, "item")...)
	}
	items := make([]item, len(elements))
	uses := map[string]int{}
	for i, element := range elements {
		items[i] = readItem(element, baseOf(element, base))
		uses[items[i].url]++
	}
	list := make([]any, len(items))
	for i, it := range items {
		id := cmp.Or(it.id, it.madeUpID(uses[it.url] > 1))
		list[i] = value.NewObject("id", id, "title", it.title, "url", it.url, "date", isoDate(it.date), "summary", it.summary)
	}
	return list, nil
}

type item struct{ id, title, url, date, summary string }

func readItem(e *xmlvalue.Element, base *url.URL) item {
	it := item{
		id:      cmp.Or(textOf(e, "guid", "id"), attribute(e, "about")),
		title:   titleOf(e),
		date:    textOf(e, "pubDate", "published", "date", "issued", "updated", "modified"),
		summary: summaryOf(e),
	}
	if link := cmp.Or(linkOf(e), permalinkOf(e), attribute(firstNamed(e, "enclosure"), "url")); link != "" {
		it.url = link
		if address := resolve(base, link); address != base && !strings.Contains(link, "://") {
			it.url = address.String()
		}
	}
	return it
}

// madeUpID stands in for an id that the feed doesn't give. It is the item's address, if that tells it from the others.
func (it item) madeUpID(sharesURL bool) string {
	if it.url != "" && !sharesURL {
		return it.url
	}
	digest := sha256.Sum256([]byte(it.title + "\x00" + it.date + "\x00" + it.summary))
	return fmt.Sprintf("%s#%x", it.url, digest[:12])
}

// linkOf finds the page that an item or a channel stands for: RSS has it as text, and Atom as an attribute.
func linkOf(e *xmlvalue.Element) string {
	for _, link := range named(e, "link") {
		rel := attribute(link, "rel")
		if address := cmp.Or(attribute(link, "href"), link.Text()); address != "" && (rel == "" || rel == "alternate") {
			return address
		}
	}
	return ""
}

func permalinkOf(e *xmlvalue.Element) string {
	guid := firstNamed(e, "guid")
	if guid == nil || attribute(guid, "isPermaLink") == "false" || !strings.HasPrefix(guid.Text(), "http") {
		return ""
	}
	return guid.Text()
}

// baseOf returns what the relative addresses inside e are relative to.
func baseOf(e *xmlvalue.Element, outer *url.URL) *url.URL {
	return resolve(outer, attribute(e, "base"))
}

// resolve returns base itself unless the address is valid and leads to a full one.
func resolve(base *url.URL, address string) *url.URL {
	// A base is repeated in every item, so a long one would make a small feed large.
	const maxLength = 2000
	resolved, err := base.Parse(address)
	if err != nil || address == "" || len(address) > maxLength || !resolved.IsAbs() {
		return base
	}
	return resolved
}
