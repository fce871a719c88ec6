package template_test

import (
	"errors"
	"fmt"
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"millrace/app/core/template"
	"millrace/app/core/value"
)

// checkRenders takes expressions, each with its result as text.
func checkRenders(t *testing.T, cases map[string]string) {
	t.Helper()
	for expression, want := range cases {
		if got, err := mustParse(t, "{{ "+expression+" }}").Text(scope(nil)); err != nil || got != want {
			t.Errorf("%s gave %q, %v; want %q", expression, got, err, want)
		}
	}
}

// checkFails takes expressions, each with a part of its error.
func checkFails(t *testing.T, cases map[string]string) {
	t.Helper()
	for expression, want := range cases {
		got, err := mustParse(t, "{{ "+expression+" }}").Text(scope(nil))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %q, %v; want the error %q", expression, got, err, want)
		}
	}
}

func TestArithmeticIsExact(t *testing.T) {
	checkRenders(t, map[string]string{
		`(19.99 * 100) | int`:                "1999",
		`0.1 + 0.2`:                          "0.3",
		`0.1 + 0.2 == 0.3`:                   "true",
		`1.10 - 1.1`:                         "0",
		`-0.0`:                               "0",
		`[0.1, "0.2", 0.3] | sum(start=0.4)`: "1",
		`data.id + 0.01`:                     "8202522731445525542.01",
		`"1.15" * 100`:                       "115",
		`0.1234567890123456789 * 10`:         "1.234567890123456789",
		`1.5 * 10 ** 21`:                     "1500000000000000000000",
		`999999999999999999 * 999999999999999999`: "999999999999999998000000000000000001",
		`0.001 * 0.00015`:                         "1.5e-7",
		`0.3 / 0.1`:                               "3",
		`4.35 / 100`:                              "0.0435",
		`0.3 // 0.1`:                              "3",
		`-7 // 2`:                                 "-4",
		`19.99 % 1`:                               "0.99",
		`-5.5 % 2`:                                "-1.5",
		`1.1 ** 2`:                                "1.21",
		`0.1 ** -3`:                               "1000",
		`2 ** 0.5`:                                "1.4142135623730951",
		`0 ** 0`:                                  "1",
		`data.id / 7`:                             "1171788961635075077.428571",
		`1 / 3`:                                   "0.3333333333333333",
		`1 / 49 * 49`:                             "1",
		`(20 / 60 * 60) | int`:                    "20",
		`((-1 / 3) | abs) * 3`:                    "1",
		`(1 / 3) is number`:                       "true",
		`[2 / 3]`:                                 "[0.6666666666666666]",
		`0.3 is divisibleby(0.1)`:                 "true",
		`(1000 * 1.05 ** 30) | round(2)`:          "4321.94",
		`(1.005 ** 3600) | round`:                 "62780146",
		`range(0, 0.4, 0.1)`:                      "[0,0.1,0.2,0.3]",
		`range(1, 0, -1 / 3) | length`:            "3",
		`range(data.id, data.id + 1)`:             "[8202522731445525542]",
	})
}

func TestRoundingIsInDecimal(t *testing.T) {
	checkRenders(t, map[string]string{
		`1.005 | round(2)`:          "1.01",
		`(1.005).toFixed(2)`:        "1.01",
		`(-1.005).toFixed(2)`:       "-1.01",
		`-2.5 | round`:              "-2",
		`1.1 | round(2, "ceil")`:    "1.1",
		`4.35 | round(2, "floor")`:  "4.35",
		`0.0001 | round(2, "ceil")`: "0.01",
		`-0.0001 | round(2)`:        "0",
		`data.id | round(-1)`:       "8202522731445525540",
		`(2 / 3) | round(20)`:       "0.66666666666666666667",
		`1.5 | round(999999999)`:    "1.5",
		`1.5 | round(-999999999)`:   "0",
	})
}

func TestIntAndFloatReadAWholeNumberOrFail(t *testing.T) {
	checkRenders(t, map[string]string{
		`"12px" | int`:                          "12",
		`"1e3" | int`:                           "1000",
		`"3, or 4" | int`:                       "3",
		`"0.99999999999999999999" | int`:        "0",
		`"12345678901234567.89 kg" | float`:     "12345678901234567.89",
		`"-0.5" | int`:                          "0",
		`"0b101" | int(base=2)`:                 "5",
		`"1,200.50" | replace(",", "") | float`: "1200.5",
		`"none" | float(0)`:                     "0",
		`"−19.99" | float(0)`:                   "-19.99",
	})
	for _, text := range []string{"1,200.50", "1.200,50", "12,5", "1 200", "1\u00a0200 €", "1’200", "1_000", "1.200.000", "12-"} {
		for _, filter := range []string{"int", "float", "int(0)", "float | default(0)"} {
			checkFails(t, map[string]string{`"` + text + `" | ` + filter: "is not a plain number"})
		}
	}
}

func TestDoubtfulNumbersAreRefused(t *testing.T) {
	checkFails(t, map[string]string{
		`"0x1A" | int`:          "base=16",
		`"1e1000" | float`:      "too large",
		`"1e999999999" * 1`:     "too large",
		`"1e-999999" - 1`:       "too small",
		`1e308 * 10`:            "too large",
		`10 ** 309`:             "too large",
		`9 ** 999999999`:        "no finite answer",
		`"9".repeat(500) | int`: "too large",
		`1 % 0`:                 "dividing by zero",
		`0 ** -1`:               "no finite answer",
		`1.5 | round(0, "up")`:  "ceil",
		`["1,200", 3] | sum`:    "expected a number",
		`"10,000" > "9,000"`:    "can't order",
	})
}

func TestLongNumbersCostWork(t *testing.T) {
	for _, step := range []string{"a * 1.0000001", "a + 1 / (i + j + 1)", "(1e-300 + a) % 1e300", "1.1 ** 400", "a | round(300)"} {
		const loops = `{%% set a = 1 %%}{%% for i in range(2000) %%}{%% for j in range(2000) %%}` +
			`{%% set a = %s %%}{%% endfor %%}{%% endfor %%}`
		if _, err := mustParse(t, fmt.Sprintf(loops, step)).Text(scope(nil)); !errors.Is(err, template.ErrTooSlow) {
			t.Errorf("%s: %v", step, err)
		}
	}
}

func TestArithmeticAgreesWithRatios(t *testing.T) {
	amounts := rapid.StringMatching(`-?[1-9]\d{0,19}(\.\d{1,6})?`)
	rapid.Check(t, func(t *rapid.T) {
		a, b := amounts.Draw(t, "a"), amounts.Draw(t, "b")
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		for expression, want := range map[string]*big.Rat{
			"x.a + x.b":                           new(big.Rat).Add(x, y),
			"x.a - x.b":                           new(big.Rat).Sub(x, y),
			"x.a * x.b":                           new(big.Rat).Mul(x, y),
			"[x.a, x.b] | sum":                    new(big.Rat).Add(x, y),
			"x.a / x.b * x.b":                     x,
			"x.a | round(6)":                      x,
			"x.a | string | float":                x,
			"(x.a / x.b) | int * x.b + x.a % x.b": x,
			"(x.a // x.b) - (x.a / x.b) | round(0, 'floor')": new(big.Rat),
		} {
			operands := value.NewObject("a", value.Number(a), "b", value.Number(b))
			text, err := mustParse(t, "{{ "+expression+" }}").Text(scope(operands))
			if got, ok := new(big.Rat).SetString(text); err != nil || !ok || got.Cmp(want) != 0 {
				t.Fatalf("%s gave %s, %v; want %s", expression, text, err, want.FloatString(12))
			}
		}
	})
}

func BenchmarkArithmetic(b *testing.B) {
	for name, source := range map[string]string{
		"whole":    `{{ 12 * 34 + 5 }}`,
		"decimal":  `{{ 19.99 * 3 + 0.5 }}`,
		"quotient": `{{ 10 / 3 }}`,
	} {
		parsed := mustParse(b, source)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := parsed.Value(&template.Scope{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
