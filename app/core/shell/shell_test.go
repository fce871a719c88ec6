package shell_test

import (
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"millrace/app/core/shell"
)

// bash runs a line in which each § is a placeholder for v. The error is that of a line which is refused.
func bash(t rapid.TB, line string, v any) (string, error) {
	var l shell.Line
	script, err := l.Script(strings.ReplaceAll(line, "§", l.Mark(v)))
	if err != nil {
		return "", err
	}
	out, err := exec.Command("bash", "-c", script.Values+script.Code).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", script.Code, err, out)
	}
	return string(out), nil
}

func TestAValueIsOneWordWhereverItStands(t *testing.T) {
	places := map[string]string{
		`printf '[%s]' §`:                         "[§]",
		`printf '[%s]' "§"`:                       "[§]",
		`printf '[%s]' '§'`:                       "[§]",
		`printf '[%s]' a§b"§"'c§'`:                "[a§b§c§]",
		`printf '[%s]' $'\t§\t'`:                  "[\t§\t]",
		`printf '[%s]' "$(printf '%s.' §)"`:       "[§.]",
		"printf '[%s]' \"`printf %s. §`\"":        "[§.]",
		"cat <<END\n'§'\nEND":                     "'§'\n",
		`x=§; printf '[%s]' "$x"`:                 "[§]",
		`printf '[%s]' "${none:-§}"`:              "[§]",
		`printf '[%s]' \§ $§ "$§"`:                `[\§][$§][$§]`,
		"echo ok # §":                             "ok\n",
		`[[ a§ == a§ ]] && cat <<< §`:             "§\n",
		`case x§ in x§) echo same;; esac`:         "same\n",
		`for w in §; do printf '[%s]' "$w"; done`: "[§]",
	}
	bits := []string{
		"'",
		`"`,
		"`echo no`",
		"$(echo no)",
		"$HOME",
		`\`,
		"\n",
		" ",
		"*",
		"; echo no",
		"END",
		"}",
		"#",
		"!",
		"é",
		"\uE0000\uE001",
		"-n",
		"~",
	}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(bits), 0, 6).Draw(t, "text"), "")
		var lines, wants []string
		for line, want := range places {
			lines = append(lines, line)
			wants = append(wants, strings.ReplaceAll(want, "§", text))
		}
		if got, err := bash(t, strings.Join(lines, "\n"), text); err != nil || got != strings.Join(wants, "") {
			t.Fatalf("%q gave %q, %v; want %q", lines, got, err, wants)
		}
	})
}

func TestABareListIsItsWords(t *testing.T) {
	for line, want := range map[string]string{
		`printf '[%s]' a § z`: "[a][b c][*][z]",
		`printf '[%s]' "§"`:   `[["b c","*"]]`,
	} {
		if got, err := bash(t, line, []any{"b c", "*"}); got != want {
			t.Errorf("%s gave %s, %v", line, got, err)
		}
	}
	if got, _ := bash(t, `printf '[%s]' a § z`, []any{}); got != "[a][z]" {
		t.Errorf("an empty list gave %s", got)
	}
}

func TestPlacesThatWouldRunAValueAreRefused(t *testing.T) {
	for line, want := range map[string]string{
		"echo $((§ + 1))":              "arithmetic",
		"(( § ))":                      "arithmetic",
		"[[ § -gt 1 ]]":                "arithmetic",
		"a[§]=1":                       "arithmetic",
		"echo ${a:§}":                  "arithmetic",
		"echo ${a[§]}":                 "arithmetic",
		"let x=§":                      "arithmetic",
		"cat <<'END'\n§\nEND":          "quoted here-document",
		"echo '§":                      "can't be read",
		"echo {1..§}":                  "range",
		"echo {§..9}":                  "range",
		"echo >&§":                     "again",
		"[ -v § ]":                     "again",
		`unset "a[§]"`:                 "again",
		"declare -a n=§":               "again",
		"read §":                       "again",
		"printf -v § a":                "again",
		"trap 'rm §' EXIT":             "again",
		`env A=1 /bin/sh -ec "echo §"`: "again",
		"eval echo §":                  "again",
		"n=§; echo $((n+1))":           "whole number",
		`n="§"; m=$n; [[ $m -gt 1 ]]`:  "whole number",
		"declare -i n=§":               "whole number",
		"RANDOM=§":                     "whole number",
		"for n in §; do ((n)); done":   "whole number",
	} {
		if _, err := bash(t, line, "a[$(echo no)]"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %s", line, err, want)
		}
	}
}

func TestPlacesThatKeepAValueAsDataAreAllowed(t *testing.T) {
	for line, v := range map[string]string{
		"n=§; echo $((n+1))":                       "41",
		"n=$(printf %s § | wc -c); echo $((n+39))": "a b",
		"n=§; echo $((${#n}+39))":                  "a b",
		`sh -c 'echo "$1"' - §`:                    "42",
		`bash -c "§"`:                              "echo 42",
		"eval §":                                   "echo 42",
		`n=§; trap 'echo "$n"' EXIT`:               "42",
		"read n <<< §; echo $n":                    "42",
		"export A=§; echo $A":                      "42",
		"if true; then\r\n  echo §\r\nfi\r\n":      "42",
	} {
		if got, err := bash(t, line, v); got != "42\n" {
			t.Errorf("%s gave %q, %v", line, got, err)
		}
	}
}
