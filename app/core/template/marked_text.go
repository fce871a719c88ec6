package template

// markup is a text that escape or safe returned. It is not escaped again.
type markup string

// dumped is a JSON text that dump returned. In a JSON body it stands for the value that it spells.
type dumped string

// encoded is a text that urlencode returned. In an address or a form it is not encoded again.
type encoded string

// plain turns markup, dumped and encoded into a string, and a fraction into its nearest number.
func plain(v any) any {
	switch v := v.(type) {
	case markup:
		return string(v)
	case dumped:
		return string(v)
	case encoded:
		return string(v)
	case fraction:
		return v.nearest
	default:
		return v
	}
}

// is reports whether v has the type T.
func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}
