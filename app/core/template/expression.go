package template

import "millrace/app/core/value"

// expr is a node of an expression. It evaluates to a JSON value, or to one of
// the few kinds that only exist inside a template, which Scope.data lists.
type expr interface {
	eval(s *Scope) any
}

type literal struct{ value any }

func (l literal) eval(*Scope) any { return l.value }

// group is an expression in brackets. The keys after it are not part of a path inside it.
type group struct{ expr }

type list []expr

func (l list) eval(s *Scope) any {
	items := make([]any, len(l))
	for i, item := range l {
		items[i] = s.data(s.eval(item))
	}
	return items
}

type member struct {
	key   string
	value expr
}

type object []member

func (o object) eval(s *Scope) any {
	built := value.NewObject()
	for _, m := range o {
		built.Set(m.key, s.data(s.eval(m.value)))
	}
	return built
}

// capture is a body rendered as one text.
type capture []statement

func (c capture) eval(s *Scope) any {
	defer func(size int) { s.size = size }(s.size) // The text is counted when a placeholder puts it out.
	var out textOutput
	s.run(c, &out)
	s.afford(out.Len())
	return out.String()
}

// path is a root, a variable or any other value, followed by keys.
type path struct {
	// root is the name that the path starts with, and local is set if that is a variable's.
	root  string
	local bool
	// subject is set, in place of root, if the path starts with any other expression.
	subject expr
	keys    []expr
}

func (p path) eval(s *Scope) any {
	keys := make([]string, 1, len(p.keys)+1)
	keys[0] = p.root
	for _, key := range p.keys {
		keys = append(keys, s.text(s.eval(key)))
	}
	switch {
	case p.subject != nil:
		keys[0] = "(…)"
		return s.follow(s.eval(p.subject), keys, true)
	case p.local:
		return s.follow(s.variable(p.root), keys, true)
	}
	s.tainted = s.tainted || p.root == SecretRoot
	root, ok := s.Roots.Lookup(p.root)
	if !ok {
		return undefined{path: keys, expected: s.MayLack != nil && s.MayLack(keys[:1])}
	}
	found := s.refuseStored(keys, s.follow(root, keys, false))
	s.taintIfSensitive(found)
	return found
}

// taintIfSensitive sets s.tainted if any text in v is one of s.Sensitive.
func (s *Scope) taintIfSensitive(v any) {
	if s.Sensitive == nil || s.tainted || is[undefined](v) {
		return
	}
	value.MapText(v, func(text string) string {
		s.tainted = s.tainted || s.Sensitive[text]
		return text
	})
}

func (s *Scope) variable(name string) any {
	found := s.findVariable(name)
	if found == nil { // It is set in a branch that wasn't taken.
		return undefined{what: name + " has not been set", expected: true}
	}
	s.tainted = s.tainted || found.tainted
	state, isLoop := found.value.(*loopState)
	if !isLoop {
		return found.value
	}
	if !s.spend(4) {
		return nil
	}
	return state.object()
}

// follow returns what keys[1:] lead to inside a value, or an undefined. keys[0] names the value in messages.
// Unless the value is local, Scope.MayLack says whether it is normal for the path to be absent.
func (s *Scope) follow(at any, keys []string, local bool) any {
	if c, ok := at.(*cycler); ok && len(keys) == 2 && keys[1] == "current" {
		return c.current
	}
	if _, ok := at.(undefined); ok || len(keys) == 1 {
		return at
	}
	at = s.data(at)
	for i := 1; i < len(keys); i++ {
		child, ok := s.child(at, keys[i])
		if !ok {
			// A step that didn't fail has no error.
			expected := keys[i] == "error" || !local && s.MayLack != nil && s.MayLack(keys[:i+1])
			return undefined{path: keys, found: i, parent: at, expected: expected}
		}
		at = child
	}
	return at
}

// child returns a member, an item, a character or a length.
func (s *Scope) child(v any, key string) (any, bool) {
	if list, ok := v.(*StoredList); ok {
		return s.storedChild(list, key)
	}
	if _, isObject := v.(*value.Object); !isObject && key == "length" {
		n, ok := s.length(v)
		return value.Int(n), ok
	}
	if text, ok := v.(string); ok && key != "" && key[0] <= '9' {
		v = s.list(text)
	}
	return value.Child(v, key)
}

type not struct{ operand expr }

func (n not) eval(s *Scope) any { return !s.truthy(s.eval(n.operand)) }

// logical is "and" or "or". It evaluates to one of its operands, not to a boolean.
type logical struct {
	left, right expr
	or          bool
}

func (l logical) eval(s *Scope) any {
	left := s.eval(l.left)
	if _, missing := left.(undefined); missing && l.or {
		return s.eval(l.right) // "a or b" is how many write a default.
	}
	if s.truthy(left) == l.or {
		return s.peek(left)
	}
	return s.eval(l.right)
}

type conditional struct{ condition, then, otherwise expr }

func (c conditional) eval(s *Scope) any {
	if s.truthy(s.eval(c.condition)) {
		return s.eval(c.then)
	}
	return s.eval(c.otherwise)
}
