package web

import (
	"bytes"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

// tenantParameter is how an address names its tenant. Without it, the tenant is the one that the session last chose.
const tenantParameter = "tenant"

// addressAttributes are those that the browser follows by itself. Scripts name the tenant in a header.
var addressAttributes = []string{"href", "action", "formaction", "hx-get"}

// stamp is what every page gets as it is sent, so that no template can forget it.
type stamp struct {
	// formKey goes into each form that posts. It tells a repeat from a new action.
	formKey string
	// tenant goes into each address. It is 0 for someone who has only one.
	tenant int64
	// page is where a form without an action is sent.
	page string
}

func (s stamp) apply(page []byte) []byte {
	if s.tenant == 0 && !bytes.Contains(page, []byte("<form")) {
		return page
	}
	var out bytes.Buffer
	out.Grow(len(page))
	tokens := html.NewTokenizer(bytes.NewReader(page))
	for {
		kind := tokens.Next()
		start := out.Len()
		out.Write(tokens.Raw())
		if kind == html.ErrorToken { // Reading from memory, that is the end.
			return out.Bytes()
		}
		if kind != html.StartTagToken {
			continue
		}
		tag := tokens.Token()
		posts := tag.Data == "form" && strings.EqualFold(attribute(tag, "method"), "post")
		if s.nameTenant(&tag, posts) {
			out.Truncate(start)
			out.WriteString(tag.String())
		}
		if posts {
			fmt.Fprintf(&out, `<input type="hidden" name="%s" value="%s">`, keyField, s.formKey)
		}
	}
}

// nameTenant reports whether it has changed the tag.
func (s stamp) nameTenant(tag *html.Token, posts bool) (changed bool) {
	if s.tenant == 0 {
		return false
	}
	if posts && attribute(*tag, "action") == "" {
		tag.Attr = slices.DeleteFunc(tag.Attr, func(a html.Attribute) bool { return a.Key == "action" })
		tag.Attr = append(tag.Attr, html.Attribute{Key: "action", Val: s.page})
		changed = true
	}
	for i, a := range tag.Attr {
		if slices.Contains(addressAttributes, a.Key) && isPage(a.Val) {
			tag.Attr[i].Val = withTenant(a.Val, s.tenant)
			changed = true
		}
	}
	return changed
}

func attribute(tag html.Token, name string) string {
	for _, a := range tag.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

// isLocal reports whether an address stays on this server, however a browser reads it.
func isLocal(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Host != "" {
		return false
	}
	return strings.HasPrefix(address, "/") && !strings.HasPrefix(address, "//") && !strings.Contains(address, `\`)
}

func isPage(address string) bool {
	if strings.HasPrefix(address, "/static/") || strings.HasPrefix(address, "/api/") {
		return false
	}
	return isLocal(address) || strings.HasPrefix(address, "?")
}

// withTenant leaves alone an address that names a tenant already.
func withTenant(address string, tenant int64) string {
	u, err := url.Parse(address)
	if err != nil || tenant == 0 || u.Query().Has(tenantParameter) {
		return address
	}
	if u.RawQuery != "" {
		u.RawQuery += "&"
	}
	u.RawQuery += tenantParameter + "=" + strconv.FormatInt(tenant, 10)
	return u.String()
}
