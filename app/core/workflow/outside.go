package workflow

// MeetsOutside reports whether the step's outcome comes from outside its run: a server, a model, a person or a child run.
func (s *Step) MeetsOutside() bool { return !s.Type.Pure && s.Type != Delay }
