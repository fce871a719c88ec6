package workflow

// Secrets says which secrets a workflow's runs may come to use. Inline workflows count as part of it.
type Secrets struct {
	// Names and Credentials are those that its steps name.
	Names, Credentials []string
	// Others is set if an agent, a tool or another workflow may use more.
	Others bool
}

// Any reports whether a run may use one at all.
func (s Secrets) Any() bool { return s.Others || len(s.Names)+len(s.Credentials) > 0 }

func secretsOf(d *Definition) Secrets {
	var all Secrets
	for _, s := range d.Steps {
		all.Names = append(all.Names, s.Reads.Secrets...)
		if name := s.Block.Text("apiCredential"); name != "" {
			all.Credentials = append(all.Credentials, name)
		}
		if s.Inline == nil {
			all.Others = all.Others || s.Type.UsesModel || s.Type == Tool || s.Type == Subworkflow
			continue
		}
		all.Names = append(all.Names, s.Inline.Secrets.Names...)
		all.Credentials = append(all.Credentials, s.Inline.Secrets.Credentials...)
		all.Others = all.Others || s.Inline.Secrets.Others
	}
	all.Names, all.Credentials = distinct(all.Names), distinct(all.Credentials)
	return all
}

// ReadsOutside reports whether the step's output comes from outside the run, and so may hold a secret.
func (s *Step) ReadsOutside() bool { return s.Type.Queue != QuickQueue || s.Type == Wait }
