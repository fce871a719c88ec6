package formpage

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/problem"
)

// receiptLife is how long a sender can come back for the answer.
const receiptLife = 24 * time.Hour

var errNoAnswer = problem.New(problem.NotFound,
	"There is no answer at this address. An answer is shown only to whoever sent the form, and only for a day.")

// receipt is what the address of the page after sending holds, encrypted.
type receipt struct {
	Run uuid.UUID `json:"r"`
	At  time.Time `json:"a"`
}

// receiptOwner ties a receipt to one form and, unless that is public, to one member.
func receiptOwner(form Form, sender access.Caller) []byte {
	return fmt.Appendf(nil, "form receipt %s %s", form.ID, sender.User)
}

func (f *Forms) sealReceipt(form Form, sender access.Caller, r receipt) (string, error) {
	encoded, err := json.Marshal(r)
	if err != nil {
		return "", fmt.Errorf("encode a receipt: %w", err)
	}
	return base64.RawURLEncoding.EncodeToString(f.catalog.Key().Seal(string(encoded), receiptOwner(form, sender))), nil
}

func (f *Forms) openReceipt(form Form, sender access.Caller, text string) (receipt, error) {
	sealed, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil {
		return receipt{}, errNoAnswer
	}
	encoded, err := f.catalog.Key().Open(sealed, receiptOwner(form, sender))
	if err != nil {
		return receipt{}, errNoAnswer
	}
	var r receipt
	if err := json.Unmarshal([]byte(encoded), &r); err != nil || time.Since(r.At) > receiptLife {
		return receipt{}, errNoAnswer
	}
	return r, nil
}
