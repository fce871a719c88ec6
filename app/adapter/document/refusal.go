package document

import (
	"fmt"

	"millrace/app/core/value"
)

// refusal is why a file can't be read. Its text follows the words `the file "NAME"`.
type refusal string

func (r refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

var (
	errPassword    = refuse("is protected by a password; save a copy without one")
	errOldOffice   = refuse("is in an old Office format, such as .xls or .doc; save it as .xlsx or .docx")
	errOtherZip    = refuse("is a ZIP archive, but no DOCX or XLSX; unpack it in a command step, or save it as one of those")
	errEntities    = refuse("declares a DOCTYPE or XML entities, which no real document does; save it again")
	errTooMuchText = refuse("holds more than the limit of %d MiB of text; split it", value.MaxBytes>>20)
	errInflates    = refuse("inflates to more than the limit of %d MiB; split it", maxInflatedBytes>>20)
	errNoText      = refuse("has no text, so it may be a scan; send it to a model in attachments, or run OCR on it first")
)
