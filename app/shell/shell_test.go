package shell_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"millrace/app/shell"
)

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
		`printf '[%s]' §`: "[§]", `printf '[%s]' "§"`: "[§]", `printf '[%s]' '§'`: "[§]", `printf '[%s]' a§b"§"'c§'`: "[a§b§c§]", `printf '[%s]' $'\t§\t'`: "[\t§\t]",
		`printf '[%s]' "$(printf '%s.' §)"`: "[§.]", "printf '[%s]' \"`printf %s. §`\"": "[§.]", "cat <<END\n'§'\nEND": "'§'\n", `x=§; printf '[%s]' "$x"`: "[§]",
		`printf '[%s]' "${none:-§}"`: "[§]", `printf '[%s]' \§ $§ "$§"`: `[\§][$§][$§]`, "echo ok # §": "ok\n", `[[ a§ == a§ ]] && cat <<< §`: "§\n",
		`case x§ in x§) echo same;; esac`: "same\n", `for w in §; do printf '[%s]' "$w"; done`: "[§]",
	}
	bits := []string{"'", `"`, "`echo no`", "$(echo no)", "$HOME", `\`, "\n", " ", "*", "; echo no", "END", "}", "#", "!", "é", "\uE0000\uE001", "-n", "~"}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(bits), 0, 6).Draw(t, "text"), "")
		var lines, wants []string
		for line, want := range places {
			lines, wants = append(lines, line), append(wants, strings.ReplaceAll(want, "§", text))
		}
		if got, err := bash(t, strings.Join(lines, "\n"), text); err != nil || got != strings.Join(wants, "") {
			t.Fatalf("%q gave %q, %v; want %q", lines, got, err, wants)
		}
	})
}

func TestABareListIsItsWords(t *testing.T) {
	for line, want := range map[string]string{`printf '[%s]' a § z`: "[a][b c][*][z]", `printf '[%s]' "§"`: `[["b c","*"]]`} {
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
		"echo $((§ + 1))": "arithmetic", "(( § ))": "arithmetic", "[[ § -gt 1 ]]": "arithmetic", "a[§]=1": "arithmetic", "echo ${a:§}": "arithmetic", "echo ${a[§]}": "arithmetic", "let x=§": "arithmetic",
		"cat <<'END'\n§\nEND": "quoted here-document", "echo '§": "can't be read",
	} {
		if _, err := bash(t, line, "1"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %s", line, err, want)
		}
	}
}

func TestSpans(t *testing.T) {
	for output, want := range map[string]string{
		"a\x1b[1;31mb\x1b[22mc\x1b[mz":                        "[{{ false false false} a} {{red true false false} b} {{red false false false} c} {{ false false false} z}]",
		"\x1b[48;5;1;38;2;0;200;0mg\x1b[38;5;21mb":            "[{{green false false false} g} {{blue false false false} b}]",
		"10%\r99%\r\n\x1b[2K\x1b]8;;https://a\x1b\\x\x1b[38m": "[{{ false false false} 99%\n} {{ false false false} x}]",
	} {
		if got := fmt.Sprint(shell.Spans(output)); got != want {
			t.Errorf("%q gave %q", output, got)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		output := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"\x1b", "[", "]", "38", ";", "5", "2", "999", "m", "a", "\r", "\n", "\a"})).Draw(t, "output"), "")
		if got := fmt.Sprint(shell.Spans(output)); strings.ContainsAny(got, "\x1b\r\a") {
			t.Fatalf("%q gave %q", output, got)
		}
	})
}
