package value

// Footprint returns about how many bytes of memory a value takes.
func Footprint(v any) int {
	// These are the sizes of Go's own structures, on a machine of 64 bits.
	const header, listHeader, objectHeader, memberSize, indexEntry = 16, 24, 32, 32, 48
	switch v := v.(type) {
	case string:
		return header + textFootprint(v)
	case Number:
		return header + textFootprint(string(v))
	case []any:
		size := listHeader + header*cap(v)
		for _, item := range v {
			size += Footprint(item)
		}
		return size
	case *Object:
		if v == nil {
			return 0
		}
		size := objectHeader + memberSize*cap(v.members) + indexEntry*len(v.index)
		for _, m := range v.members {
			size += textFootprint(m.key) + Footprint(m.value)
		}
		return size
	default:
		return 0
	}
}

// textFootprint rounds a text's length up, as the allocator does.
func textFootprint(text string) int { return (len(text) + 7) / 8 * 8 }
