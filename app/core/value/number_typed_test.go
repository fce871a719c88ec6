package value_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"millrace/app/core/value"
)

func TestTypedNumbers(t *testing.T) {
	for text, want := range map[string]value.Number{
		"12,5": "12.5", " -0,125 ": "-0.125", ",5": "0.5", "1234,567": "1234.567", "1,2000": "1.2000", "1.200": "1.200",
		"1,200.50": "1200.50", "1.200,50": "1200.50", "1,200,000": "1200000", "1.200.000": "1200000",
		"1 200": "1200", "1\u202f200,500": "1200.500", "1’200.5": "1200.5", "−7": "-7", "1e3": "1e3",
		"1,200": "", "-999,000": "", "1,2,3": "", "12,34.5": "", "1.2.3": "", "1 2": "", "1,": "", "": "", "12 kg": "", "--1": "",
	} {
		if got, ok := value.ParseTyped(text); got != want || ok != (want != "") {
			t.Errorf("%q gave %q, %v; want %q", text, got, ok, want)
		}
	}
	if grouped, fractional, ok := value.TwoReadings("-1,200"); grouped != "-1200" || fractional != "-1.2" || !ok {
		t.Errorf("-1,200 has the readings %s and %s, %v", grouped, fractional, ok)
	}
}

func TestATypedNumberIsRightOrRefused(t *testing.T) {
	styles := [][2]string{{",", "."}, {".", ","}, {" ", ","}, {"'", "."}, {"", ","}, {"", "."}}
	rapid.Check(t, func(t *rapid.T) {
		style := rapid.SampledFrom(styles).Draw(t, "marks")
		whole := fmt.Sprint(rapid.Uint32().Draw(t, "whole"))
		fraction := rapid.StringMatching(`\d{0,4}`).Draw(t, "fraction")
		typed := whole
		for at := len(whole) - 3; at > 0; at -= 3 {
			typed = typed[:at] + style[0] + typed[at:]
		}
		if fraction != "" {
			typed += style[1] + fraction
		}
		if fraction == "" && style[0] == "." && strings.Count(typed, ".") == 1 {
			return // A single point is the decimal point.
		}
		got, ok := value.ParseTyped(typed)
		_, _, ambiguous := value.TwoReadings(typed)
		if ok == ambiguous || ok && got.Compare(value.Number(whole+"."+fraction+"0")) != 0 {
			t.Fatalf("%q gave %q, %v", typed, got, ok)
		}
	})
}

func FuzzParseTyped(f *testing.F) {
	for _, seed := range []string{"1,200", "-1.200,50", "1 200", ",5", "1e9"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if n, ok := value.ParseTyped(text); ok && !json.Valid([]byte(n)) {
			t.Errorf("%q gave %q", text, n)
		}
	})
}
