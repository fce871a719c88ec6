// Package migrations holds the database's schema, as steps that are applied in order.
package migrations

import "embed"

// FS holds the steps, in goose's format.
//
//go:embed *.sql
var FS embed.FS
