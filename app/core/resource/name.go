package resource

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

var (
	notInNames = regexp.MustCompile(`[^a-z0-9_]+`)
	// spelledOut replaces the Latin letters that Unicode doesn't decompose into a plain letter and an accent.
	spelledOut = strings.NewReplacer(
		"ß", "ss", "æ", "ae", "œ", "oe", "ø", "o", "ł", "l", "đ", "d",
		"ð", "d", "þ", "th", "ı", "i", "ħ", "h", "ŋ", "ng", "ə", "e",
	)
)

// PlainLetters returns a text in lower case, with its Latin letters written in a to z: "Prüfen" becomes "prufen".
// Other scripts stay as they are.
func PlainLetters(text string) string {
	var plain strings.Builder
	afterLatin := false
	for _, r := range spelledOut.Replace(norm.NFD.String(strings.ToLower(text))) {
		isAccent := unicode.Is(unicode.Mn, r)
		if !isAccent {
			afterLatin = r <= unicode.MaxASCII
		}
		if !isAccent || !afterLatin {
			plain.WriteRune(r)
		}
	}
	return norm.NFC.String(plain.String())
}

// NameFrom makes a valid name from any text, such as a title or a file's name. It returns "" if nothing is left.
// If it has to drop letters, it adds a digest of the text, so that two titles don't get the same name.
func NameFrom(text string) string { return slug(PlainLetters(text)) }

// DigestNameFrom is NameFrom with a digest for accented letters too. Stored workflows may have such a name, and
// applying their files again must still reach them.
func DigestNameFrom(text string) string { return slug(strings.ToLower(text)) }

func slug(text string) string {
	name := strings.Trim(notInNames.ReplaceAllString(text, "-"), "-_")
	dropsLetters := strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII && unicode.IsLetter(r) })
	if len(name) <= 63 && !dropsLetters {
		return name
	}
	// 56 characters, a hyphen and six hex digits make the longest name that NamePattern allows.
	return fmt.Sprintf("%.56s-%.3x", cmp.Or(name, "workflow"), sha256.Sum256([]byte(text)))
}
