// Package callback makes and reads the addresses at which wait steps are answered.
//
// An address ends in a token: the id of the first run in a chain of retries, a signature, and the step's id.
// So nothing is stored for an address, and a retry has the same one as the run that it retries.
package callback

import (
	"crypto/hmac"
	"encoding/base64"
	"slices"

	"github.com/google/uuid"

	"millrace/app/adapter/secret"
	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// Prefix is the path at which callbacks are served. A slash and a token follow it.
const Prefix = "/api/workflow-callbacks"

// The run's id and the signature have 16 bytes each, and the step's id takes the rest of a token.
const (
	signatureStart = 16
	stepStart      = 32
)

// ErrUnknown refuses an address that this installation didn't make, or whose run is gone.
var ErrUnknown = problem.New(problem.NotFound,
	"No run waits at this address. Send the callback to the address exactly as it was given.")

// Wait names one wait step.
type Wait struct {
	// Origin is the first run in the chain of retries.
	Origin uuid.UUID
	Step   string
}

// label is what is signed, and what a stored body is bound to.
func (w Wait) label() string { return "callback " + w.Origin.String() + " " + w.Step }

// Addresses makes and reads the addresses of one installation.
type Addresses struct {
	Key *secret.Key
	// URL is the server's public address.
	URL string
}

// Of returns the address of a wait step.
func (a Addresses) Of(w Wait) string {
	token := slices.Concat(w.Origin[:], a.Key.Sign(w.label()), []byte(w.Step))
	return a.URL + Prefix + "/" + base64.RawURLEncoding.EncodeToString(token)
}

// Parse returns the wait step that a token names, or ErrUnknown.
func (a Addresses) Parse(token string) (Wait, error) {
	data, err := base64.RawURLEncoding.Strict().DecodeString(token)
	if err != nil || len(data) <= stepStart {
		return Wait{}, ErrUnknown
	}
	w := Wait{Origin: uuid.UUID(data[:signatureStart]), Step: string(data[stepStart:])}
	if !hmac.Equal(data[signatureStart:stepStart], a.Key.Sign(w.label())) {
		return Wait{}, ErrUnknown
	}
	return w, nil
}

// Seal encrypts a callback's body, to be stored until its step reads it.
func (a Addresses) Seal(w Wait, body value.JSON) []byte {
	return a.Key.Seal(string(body), []byte(w.label()))
}

// Open decrypts what Seal returned.
func (a Addresses) Open(w Wait, sealed []byte) (value.JSON, error) {
	body, err := a.Key.Open(sealed, []byte(w.label()))
	return value.JSON(body), err
}
