package trigger

import (
	"bytes"
	"io"
	"net/http"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/text"
	"millrace/app/core/value"
)

// MaxBody is the size of the largest body that is accepted, which is the largest that GitHub sends.
const MaxBody = 25 << 20

// ErrTooLarge refuses a body that is larger than MaxBody.
var ErrTooLarge = problem.New(problem.TooLarge,
	"The body is larger than the limit of %d MB. Send a link to the data instead.", MaxBody>>20)

var errCutShort = problem.New(problem.Invalid, "The body did not arrive whole. Send it again.")

// Request is an HTTP request to a webhook or to a callback's address.
type Request struct {
	// Tenant and Workflow say whose webhook is called. A callback has neither.
	Tenant   access.Tenant
	Workflow string

	// Method and Query, which is still escaped, matter only to a webhook.
	Method, Query string

	Header http.Header
	// Body is read only once the address is known to take requests. A webhook takes the memory for it by itself.
	Body io.Reader
	// Length is the length of the body, or -1 if that is unknown.
	Length int64
}

func (r Request) readBody() ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(r.Body, MaxBody+1))
	if err != nil {
		return nil, errCutShort
	}
	if len(body) > MaxBody {
		return nil, ErrTooLarge
	}
	return body, nil
}

// bodyText returns a body that is not a form in UTF-8, or refuses it.
func bodyText(body []byte, contentType string) ([]byte, error) {
	decoded, err := text.ToUTF8(body, contentType)
	if err != nil {
		return nil, problem.New(problem.Invalid,
			"The body is %v. Send it in UTF-8, or name its charset in the Content-Type.", err)
	}
	return decoded, nil
}

// trimBody removes a byte order mark, and the white space at both ends.
func trimBody(body []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\uFEFF")))
}

// looksLikeJSON reports whether a trimmed body starts like a JSON object or list. That counts for more than its
// Content-Type, because curl labels every body as a form.
func looksLikeJSON(trimmed []byte) bool {
	return bytes.HasPrefix(trimmed, []byte("{")) || bytes.HasPrefix(trimmed, []byte("["))
}

// parseJSON waits for its turn to parse a large body, which bounds the memory that parsing takes.
func parseJSON(data []byte) (any, error) {
	release := value.AcquireParseSlot(len(data))
	defer release()
	return value.Parse(data)
}
