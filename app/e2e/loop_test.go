package e2e

import (
	"fmt"
	"testing"

	. "millrace/app/e2e/apptest"
)

func TestALoopEndsByItsConditionOrItsLimit(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const spec = `
steps:
  - id: a
    type: transform
    transform: {value: "{{ last }}{{ item }}{{ round }}"}
    foreach: [x, y]
    loop: {%s}`
	Equal(t, m.RunForResult(m.Applyf(spec, "maxRounds: 2"), `{}`), `["x1x2","y1y2"]`)
	Equal(t, m.RunForResult(m.Applyf(spec, "until: 'output.length == 6', delaySeconds: 0.01"), `{}`), `["x1x2x3","y1y2y3"]`)
	m.RunToFailure(m.Applyf(spec, "until: 'round > 3', maxRounds: 3"), `{}`, "all 3 of its rounds", "maxRounds")
	m.ApplyRefused(fmt.Sprintf(spec, "maxRounds: 10001"), "maxRounds", "10000")
}

func TestEachRoundHasAKeyThatItsAttemptsShare(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, OK, Reply(503, `{}`), OK)
	name := m.Applyf(`
steps:
  - id: a
    type: http
    http: {method: PUT, url: "%s"}
    loop: {maxRounds: 2}
    retry: {initialIntervalSeconds: 0}`, peer.URL)
	m.RunToCompletion(name, `{}`)

	firstRound := nextKey(peer)
	secondRound := nextKey(peer)
	NotEqual(t, secondRound, firstRound)
	Equal(t, nextKey(peer), secondRound)
}

func TestALoopCollectsPagesWithAQueryAndAForm(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t,
		Reply(200, `{"items": [1, [2]], "next": "é &=+"}`),
		Reply(200, `{"items": null, "next": "b"}`),
		Reply(200, `{"items": [3], "next": "again"}`),
	)
	withLoop := func(fields string) string {
		return m.Applyf(`
steps:
  - id: a
    type: http
    http:
      method: POST
      url: "%s?z=1"
      query: {c: "{{ last.body.next }}", n: [0, null, false]}
      form: {"a[b]": x y, e: ""}
    loop: {%s}`, peer.URL, fields)
	}

	Equal(t, m.RunForResult(withLoop("maxRounds: 3, collect: '{{ output.body.items }}'"), `{}`), "[1,[2],3]")
	first := peer.Next()
	Equal(t, first.URL.RawQuery, "z=1&n=0&n=false")
	Equal(t, first.Text, "a%5Bb%5D=x%20y&e=")
	Equal(t, first.Header.Get("Content-Type"), "application/x-www-form-urlencoded")
	Equal(t, peer.Next().URL.Query().Get("c"), "é &=+")

	endless := withLoop("maxRounds: 4, until: not output.body.next, collect: '{{ output.body.items }}'")
	m.RunToFailure(endless, `{}`, "all 4 of its rounds")
	m.RunToFailure(withLoop("collect: '{{ output.body.itmes }}'"), `{}`, "after round 1", "itmes")
	m.RunToFailure(withLoop("collect: '{{ output.body }}'"), `{}`, "needs a list")
	m.ApplyRefused(HTTPSpec("url: 'https://a.test', query: {a: {b: 1}}"), "a[name]")
	m.ApplyRefused(HTTPSpec("url: 'https://a.test', form: {a: 1}, body: b"), "keep one")
}
