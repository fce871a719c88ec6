package text

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestBytesAreReadInTheCharsetThatTheyName(t *testing.T) {
	const xml, html = `<?xml version="1.0" encoding="ISO-8859-1"?>`, `<!doctype html><head><meta charset="koi8-r">`
	for _, c := range []struct{ data, contentType, want string }{
		{"Mühle \uFFFD", "", "Mühle \uFFFD"},
		{"\uFEFFMühle", "text/plain; charset=latin1", "Mühle"},
		{"\xff\xfeM\x00\xfc\x00", "", "Mü"},
		{"M\xfchle \x80", "text/csv; charset=windows-1252", "Mühle €"},
		{"Mühle", "text/plain; charset=nonsense", "Mühle"},
		{xml + "\xfc", "application/xml", xml + "ü"},
		{xml + "ü", "application/xml; charset=utf-8", xml + "ü"},
		{html + "\xc4\xc1", "text/html", html + "да"},
		{`<?xml version="1.0" encoding="UTF-16"?>ü`, "", `<?xml version="1.0" encoding="UTF-16"?>ü`},
		{`{"a":"<meta charset=latin1>ü"}`, "", `{"a":"<meta charset=latin1>ü"}`},
	} {
		if got, err := Decode([]byte(c.data), c.contentType); got != c.want || err != nil {
			t.Errorf("%q as %q gave %q, %v", c.data, c.contentType, got, err)
		}
	}
}

func TestBytesThatAreNotTextAreRefused(t *testing.T) {
	for data, contentType := range map[string]string{
		"M\xfchle":   "text/plain",
		"\uFEFF\xfc": "",
		"\x81!":      "text/plain; charset=shift_jis",
		"a\x00b":     "",
	} {
		if got, err := Decode([]byte(data), contentType); !errors.Is(err, ErrNotText) {
			t.Errorf("%q as %q gave %q, %v", data, contentType, got, err)
		}
	}
}

func FuzzDecodeReplacesNothing(f *testing.F) {
	f.Add([]byte("<meta charset=gbk>\xc4"), "text/html")
	f.Fuzz(func(t *testing.T, data []byte, contentType string) {
		got, _ := Decode(data, contentType)
		if !utf8.ValidString(got) || strings.Count(got, "\uFFFD") > strings.Count(string(data), "\uFFFD") {
			t.Errorf("%q became %q", data, got)
		}
	})
}
