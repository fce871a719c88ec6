package script

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"millrace/app/adapter/script/interpreter"
	"millrace/app/core/value"
)

// run returns the output as JSON or else the error's text, and the log.
func run(ctx context.Context, source, variables string) (result, log string) {
	with, err := value.JSON(variables).Object()
	if err != nil {
		return err.Error(), ""
	}
	output, log, err := Run(ctx, source, with)
	if err != nil {
		return err.Error(), log
	}
	return string(value.Encode(output)), log
}

func TestWhatCodeReturns(t *testing.T) {
	for _, c := range []struct{ source, with, want string }{
		{"", "", `null`},
		{"return a + b // The sum.", `{"a":1,"b":2}`, `3`},
		{"return await Promise.all([1, Promise.resolve(2)])", "", `[1,2]`},
		{"return Promise.resolve(3)", "", `3`},
		{"return {a: undefined, b: [undefined]}", "", `{"b":[null]}`},
		{"return [new Date(0), new Set([1]), new Map([['b', 1], [2, 2]]), new Uint8Array(1), [5].values()]", "",
			`["1970-01-01T00:00:00.000Z",[1],{"b":1,"2":2},[0],[5]]`},
		{"return new Date(2027, 0, 1).getTimezoneOffset()", "", `0`},
		{"return [typeof a, typeof b, a + 1n, JSON.stringify([a])]", `{"a":9007199254740993,"b":9007199254740991}`,
			`["bigint","number",9007199254740994,"[9007199254740993]"]`},
		{"return {moved: a}", `{"a":0.12345678901234567891}`, `{"moved":0.12345678901234567891}`},
		{"return [o, 1]", `{"o":{"a":1.00000000000000000001}}`, `[{"a":1.00000000000000000001},1]`},
		{"return Math.round(a * 100) / 100", `{"a":19.989999999999998}`, `19.99`},
		{"delete o[1]; o.c = 4; return o", `{"o":{"b":1,"2":2,"1":3}}`, `{"b":1,"2":2,"c":4}`},
		{"return [__proto__, ({}).x, structuredClone(o)]", `{"__proto__":{"x":1},"o":{"__proto__":{"x":2}}}`,
			`[{"x":1},null,{"__proto__":{"x":2}}]`},
		{"return Object.groupBy(rows, r => r.c)", `{"rows":[{"c":"b"},{"c":"a"}]}`, `{"b":[{"c":"b"}],"a":[{"c":"a"}]}`},
		{"return [typeof fetch, typeof require, typeof std, typeof os, typeof host, typeof Intl].every(t => t == 'undefined')",
			"", `true`},
		{`const a = {d: new Date(5), m: new Map([[1, [2]]])}; a.self = a; const b = structuredClone(a)
		  return [b !== a, b.self === b, +b.d, b.m.get(1), b.m.get(1) !== a.m.get(1)]`, "", `[true,true,5,[2],true]`},
		{`const u = new URL("../b c?x=1&y=%C3%A6+z#h", "HTTPS://Bücher.example:443/a/b/")
		  const y = u.searchParams.get("y"); u.searchParams.set("x", "a&b"); u.port = 81
		  return [u, u.origin, y, URL.canParse("nowhere")]`, "",
			`["https://xn--bcher-kva.example:81/a/b%20c?x=a%26b&y=%C3%A6+z#h","https://xn--bcher-kva.example:81","æ z",false]`},
		{`const u = new URL("http://a.test/?a=1"), p = u.searchParams; u.search = "b=2&b=3"; return [p.getAll("b"), p.has("a")]`,
			"", `[["2","3"],false]`},
		{`const p = new URLSearchParams({b: "100%", a: "(~)"}); p.sort(); return String(p)`, "", `"a=%28%7E%29&b=100%25"`},
	} {
		if got, _ := run(t.Context(), c.source, c.with); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.source, got, c.want)
		}
	}
}

func TestAFailureNamesItsCause(t *testing.T) {
	for _, c := range []struct{ source, with, want string }{
		{"const a = 1\nthrow new RangeError('no rye')", "", "line 2: RangeError: no rye"},
		{"function f(o) {\n  return o.a.b\n}\nawait 1\nreturn f({})", "", "line 2: TypeError"},
		{"\n\nJSON.parse('\\n{')", "", "line 3: SyntaxError"},
		{"\nnew URL('nowhere')", "", `line 2: TypeError: Invalid URL: "nowhere"`},
		{"\nstructuredClone(() => 1)", "", "line 2: DataCloneError"},
		{"throw {code: 7}", "", `it threw {"code":7}`},
		{"await new Promise(() => {})", "", "nothing will settle"},
		{"await import('os')", "", "could not load module"},
		{"return (1).toLocaleString('de')", "", "there is no Intl"},
		{"return {total: 0 / 0}", "", `NaN at "total"`},
		{"return {f() {}}", "", `a function at "f"`},
		{"return [Promise.resolve(1)]", "", "Promise.all"},
		{"return {at: new Date('never')}", "", `an invalid date at "at"`},
		{"return /a/", "", "a RegExp"},
		{"return new Map([[1, 1], ['1', 2]])", "", "distinct texts"},
		{"const m = new Map(); return m.set('m', m)", "", "contains itself"},
		{"let a = []; for (let i = 0; i < 200; i++) a = [a]; return a", "", "nest deeper"},
		{"return 'x'.repeat(17 << 20)", "", "16 MiB"},
		{"const f = () => f() + 1; f()", "", "line 1: InternalError: stack overflow"},
		{"const a = []; for (;;) a.push(new ArrayBuffer(1e8))", "", "256 MB"},
		{"return 1", `{"a-b":1}`, "with.a-b"},
		{"return a", `{"a":1e400}`, "too large for JavaScript"},
	} {
		if got, _ := run(t.Context(), c.source, c.with); !strings.Contains(got, c.want) {
			t.Errorf("%s\n got %s\nwant %s", c.source, got, c.want)
		}
	}
}

func anyValue(depth int) *rapid.Generator[any] {
	return rapid.Custom(func(t *rapid.T) any {
		switch kind := rapid.IntRange(0, 3).Draw(t, "kind"); {
		case kind == 0 && depth > 0:
			return append([]any{}, rapid.SliceOfN(anyValue(depth-1), 0, 4).Draw(t, "list")...)
		case kind == 1 && depth > 0:
			object := value.NewObject()
			for _, key := range rapid.SliceOfN(rapid.StringMatching(`[ab0-2]{0,2}|__proto__|toJSON`), 0, 4).Draw(t, "keys") {
				object.Set(key, anyValue(depth-1).Draw(t, "member"))
			}
			return object
		case kind == 2:
			return rapid.String().Draw(t, "text")
		default:
			return value.Number(rapid.StringMatching(`-?[1-9][0-9]{0,18}(\.[0-9]{0,20}[1-9])?`).Draw(t, "number"))
		}
	})
}

func TestAValuePassesThroughUnchanged(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		list := []any{anyValue(3).Draw(r, "value")}
		got, _ := run(t.Context(), "return v", string(value.Encode(value.NewObject("v", list))))
		if want := string(value.Encode(list)); got != want {
			r.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestNothingPassesToTheNextProgram(t *testing.T) {
	run(t.Context(), "globalThis.left = 1; Array.prototype.left = 1; URL.left = 1", "")
	if got, _ := run(t.Context(), "return [globalThis.left, [].left, URL.left]", ""); got != "[null,null,null]" {
		t.Error(got)
	}
}

func TestTheLogIsBoundedAndOutlivesAFailure(t *testing.T) {
	_, log := run(t.Context(), "console.log('%s of', 2, {a: 1n, b: NaN}, new Set([1])); throw new Error()", "")
	if log != "2 of {\"a\":1,\"b\":\"NaN\"} [1]\n" {
		t.Errorf("the log is %q", log)
	}
	result, log := run(t.Context(), "for (let i = 0; i < 1e4; i++) console.error('æ'.repeat(99)); return 1", "")
	if result != "1" || len(log) > interpreter.MaxLogBytes+100 || !strings.HasSuffix(log, "cut here, at 64 KiB.\n") {
		t.Errorf("got %s, and a log of %d bytes", result, len(log))
	}
}

func TestCheckFindsASyntaxErrorAndRunsNothing(t *testing.T) {
	for source, want := range map[string]string{
		"for (;;) {}":                            "",
		"return await a":                         "",
		"const b = 1\nconst c = ;\nreturn b":     "line 2: SyntaxError",
		"return (\n":                             "line 1: SyntaxError: the code ends too early",
		"\nconst a = 1":                          "line 2: SyntaxError",
		"} for (;;) {":                           "line 1: SyntaxError",
		"}, b() {":                               "line 1: SyntaxError",
		"return " + strings.Repeat("[", 200_000): "stack overflow",
	} {
		err := Check(source, []string{"a"})
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", source, err, want)
		}
	}
}

// warmPool returns a pool of one place, and the helper that is idle in it.
func warmPool(t *testing.T) (*pool, *helper) {
	t.Helper()
	p := newPool(1, time.Minute)
	if _, err := p.call(t.Context(), "", interpreter.Request{Values: "[]"}); err != nil {
		t.Fatal(err)
	}
	return p, p.idle[0]
}

var endless = interpreter.Request{Source: "console.log('begun'); for (;;) {}", Values: "[]"}

func TestATimeoutKillsTheHelperAndKeepsTheLog(t *testing.T) {
	p, h := warmPool(t)
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	reply, err := p.call(ctx, "", endless)
	if !errors.Is(err, context.DeadlineExceeded) || reply.Log != "begun\n" || !h.hasExited() {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestAHelperThatDiesCostsOneCall(t *testing.T) {
	p, h := warmPool(t)
	go h.stop()
	if _, err := h.call(t.Context(), endless); err == nil || !strings.Contains(err.Error(), "ended unexpectedly") {
		t.Errorf("got %v", err)
	}
	if reply, err := p.call(t.Context(), "", interpreter.Request{Source: "return 1", Values: "[]"}); string(reply.Output) != "1" {
		t.Errorf("got %+v, %v", reply, err)
	}
}

func TestAnIdleHelperEnds(t *testing.T) {
	_, h := warmPool(t)
	h.idleTimer.Reset(0)
	<-h.exited
}

func TestABusyHelperEndsWithItsServer(t *testing.T) {
	_, h := warmPool(t)
	if err := h.requests.Encode(endless); err != nil {
		t.Fatal(err)
	}
	if err := h.replies.Decode(&interpreter.Reply{}); err != nil {
		t.Fatal(err)
	}
	h.stdin.Close() // This is all that a helper sees of a server's death.
	<-h.exited
}
