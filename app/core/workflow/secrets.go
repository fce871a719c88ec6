package workflow

import "millrace/app/core/field"

// CredentialField is the name of the field in which a step of any type names its credential.
const CredentialField = "apiCredential"

// SecretName is what a secret may be called.
var SecretName = field.NewPattern(
	`[A-Za-z_](?:[\w-]{0,126}\w)?`,
	"up to 128 letters, digits, _ and inner -, not starting with a digit",
)

// Secrets says which secrets a workflow's runs may use. Inline workflows count as part of the workflow.
type Secrets struct {
	// Names lists the secrets that the steps name, and Credentials the credentials.
	Names, Credentials []string
	// Others is set if an agent, a tool or another workflow may use more.
	Others bool
}

// Any reports whether a run may use any secret at all.
func (s Secrets) Any() bool { return s.Others || len(s.Names)+len(s.Credentials) > 0 }

func secretsOf(d *Definition) Secrets {
	var all Secrets
	for _, s := range d.Steps {
		all.Names = append(all.Names, s.Reads.Secrets...)
		if name := s.Block.Text(CredentialField); name != "" {
			all.Credentials = append(all.Credentials, name)
		}
		if s.Inline == nil {
			all.Others = all.Others || s.Type.UsesUnnamedSecrets
			continue
		}
		all.Names = append(all.Names, s.Inline.Secrets.Names...)
		all.Credentials = append(all.Credentials, s.Inline.Secrets.Credentials...)
		all.Others = all.Others || s.Inline.Secrets.Others
	}
	all.Names = distinct(all.Names)
	all.Credentials = distinct(all.Credentials)
	return all
}
