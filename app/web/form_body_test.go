package web

import (
	"strings"
	"testing"
)

func FuzzParseSentForm(f *testing.F) {
	f.Add("application/x-www-form-urlencoded", "_once=K&name=x")
	f.Add("multipart/form-data; boundary=b", "--b\r\nContent-Disposition: form-data; name=\"_once\"\r\n\r\nK\r\n--b--\r\n")
	f.Fuzz(func(t *testing.T, contentType, body string) {
		form, rest := parseSentForm(contentType, []byte(body))
		if !strings.HasSuffix(body, string(rest)) || form.key == "" && string(rest) != body {
			t.Errorf("the handler would read %q", rest)
		}
	})
}
