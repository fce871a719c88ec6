package template

import (
	"fmt"
	"strings"

	"millrace/app/core/value"
)

// Multipart renders a multipart body that was written as text. It refuses a value that would start a part of its own.
func (t *Template) Multipart(s *Scope, boundary string) (string, error) {
	out := multipartOutput{boundary: boundary}
	err := s.render(t, &out)
	return out.String(), err
}

type multipartOutput struct {
	textOutput
	boundary string
}

func (o *multipartOutput) fill(source string, v any) error {
	if o.boundary != "" && strings.Contains(value.Text(plain(v)), "--"+o.boundary) {
		return fmt.Errorf("%s holds the body's boundary; put the fields in multipart instead", source)
	}
	return o.textOutput.fill(source, v)
}
