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

// tenantParameter names the tenant in an address. Without it, the tenant is the one that the session last chose.
const tenantParameter = "tenant"

// addressAttributes hold the addresses that the browser follows by itself. Scripts name the tenant in a header instead.
var addressAttributes = []string{"href", "action", "formaction", "hx-get"}

// stamp adds a key to each form and the tenant to each address of a rendered page, so that no template can forget them.
type stamp struct {
	// formKey goes into each form that posts. It tells a repeat from a new action.
	formKey string
	// tenant goes into each address. It is 0 for someone who has only one tenant.
	tenant int64
	// pageURL is where a form without an action is sent.
	pageURL string
}

// apply returns the stamped page. Whatever it doesn't change is copied byte for byte.
func (s stamp) apply(page []byte) []byte {
	if s.tenant == 0 && !bytes.Contains(page, []byte("<form")) {
		return page
	}
	var out bytes.Buffer
	out.Grow(len(page))
	tokens := html.NewTokenizer(bytes.NewReader(page))
	for {
		tokenType := tokens.Next()
		start := out.Len()
		out.Write(tokens.Raw())
		if tokenType == html.ErrorToken { // The page is in memory, so the only error is its end.
			return out.Bytes()
		}
		if tokenType != html.StartTagToken {
			continue
		}
		tag := tokens.Token()
		isPostForm := tag.Data == "form" && strings.EqualFold(attribute(tag, "method"), "post")
		if s.addTenant(&tag, isPostForm) {
			out.Truncate(start)
			out.WriteString(tag.String())
		}
		if isPostForm {
			fmt.Fprintf(&out, `<input type="hidden" name="%s" value="%s">`, formKeyField, s.formKey)
		}
	}
}

// addTenant adds the tenant to the addresses in a tag, and reports whether that changed the tag.
func (s stamp) addTenant(tag *html.Token, isPostForm bool) bool {
	if s.tenant == 0 {
		return false
	}
	changed := false
	if isPostForm && attribute(*tag, "action") == "" {
		tag.Attr = slices.DeleteFunc(tag.Attr, func(a html.Attribute) bool { return a.Key == "action" })
		tag.Attr = append(tag.Attr, html.Attribute{Key: "action", Val: s.pageURL})
		changed = true
	}
	for i, a := range tag.Attr {
		isFollowed := slices.Contains(addressAttributes, a.Key) || tag.Data == "img" && a.Key == "src"
		if isFollowed && isPageAddress(a.Val) {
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

// isPageAddress reports whether an address leads to one of this server's pages or forms.
func isPageAddress(address string) bool {
	if strings.HasPrefix(address, "/static/") || strings.HasPrefix(address, "/api/") {
		return false
	}
	return isLocal(address) || strings.HasPrefix(address, "?")
}

// withTenant adds a tenant to an address, unless the tenant is 0 or the address names one already.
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
