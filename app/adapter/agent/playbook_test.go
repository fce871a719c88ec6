package agent_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"millrace/app/adapter/agent"
	"millrace/app/core/schema"
	"millrace/app/core/value"
)

var playbookTurn = agent.Turn{Selector: agent.Selector{Playbook: "book"}, Prompt: "Go."}

// The keys and the digest are stored, so a turn that began before an upgrade depends on them.
func TestJournalKeysAndDigestAreStable(t *testing.T) {
	f := newFixture(t)
	f.addAgent("writer", `{}`, says("one"), says("two"))
	f.addAgent("critic", `{}`, says("again"), calls("exit_loop", ""))
	f.addPlaybook(`{"type": "loop"}`, "writer", "critic")

	answer := f.mustRun(playbookTurn)
	equalLists(t, f.journalKeys(),
		"reply 1 writer#1", "reply 1 critic#1", "reply 2 writer#1", "reply 2 critic#1", "result 2 critic#1/0")
	equal(t, f.journal[0].AgentsDigest, "60577d160aeffbde")
	// An agent that only ends the loop leaves the answer before it standing.
	equal(t, answer.Agent, "writer")
	equal(t, answer.Text, "two")
}

func TestAResumedTurnAsksNothingAgain(t *testing.T) {
	f := newFixture(t)
	f.addAgent("first", `{}`, says("one"))
	f.addAgent("second", `{}`)
	f.addPlaybook(`{"type": "sequential"}`, "first", "second")
	if _, err := f.run(playbookTurn); err == nil {
		t.Fatal("the second agent answered without a script")
	}

	f.replies["second"] = []string{says("two")}
	resumed := playbookTurn
	resumed.Prompt = "Rendered differently."
	answer := f.mustRun(resumed)
	equal(t, answer.Prompt, "Go.")
	equal(t, answer.Text, "two")
	equal(t, len(f.requests), 3)
	equalLists(t, f.lastMessages(), "second", "Go.\n\nThe work on this so far:\n\n[first] said: one")
}

func TestParallelBranchesAreMergedInOrder(t *testing.T) {
	f := newFixture(t)
	f.addAgent("left", `{"output_key": "l"}`, says("L"))
	f.addAgent("right", `{"output_key": "r"}`, says("R"))
	f.addPlaybook(`{"type": "parallel"}`, "left", "right")

	answer := f.mustRun(playbookTurn)
	equal(t, answer.Agent, "left, right")
	equal(t, answer.Text, "L\n\nR")
	equal(t, value.Encode(answer.Outputs), `{"l":"L","r":"R"}`)
}

func TestAHandOffPassesTheRequestOn(t *testing.T) {
	f := newFixture(t)
	f.addAgent("triage", `{"output_key": "outcome"}`, calls("transfer_to_billing", ""))
	f.addAgent("billing", `{}`, says("refunded"))
	f.addPlaybook(`{"ref": "triage"}`, "billing")

	answer := f.mustRun(playbookTurn)
	equal(t, answer.Agent, "billing")
	equal(t, answer.Outputs.Text("outcome"), "refunded")
	equalLists(t, f.journalKeys(), "reply root#1", "result root#1/0", "reply billing#1")
}

func TestALoopEnds(t *testing.T) {
	tests := []struct {
		loop    string
		replies []string
		want    string
	}{
		{`"maxIterations": 2`, []string{"a", "b", "c"}, "b"},
		{`"exitWhen": "review == APPROVED"`, []string{"no", "APPROVED", "c"}, "APPROVED"},
		{`"exitWhen": "review.score > 7"`, []string{`{"score": 3}`, `{"score": 9}`, "c"}, `{"score": 9}`},
	}
	for _, test := range tests {
		f := newFixture(t)
		f.addAgent("critic", `{"output_key": "review"}`, says(test.replies[0]), says(test.replies[1]), says(test.replies[2]))
		f.addPlaybook(`{"type": "loop", `+test.loop+`}`, "critic")
		equal(t, f.mustRun(playbookTurn).Text, test.want)
	}
}

func TestOutputKeysInInstructions(t *testing.T) {
	tests := map[string]string{
		"[{draft}]":            "[has {braces}]",
		"[{draft?}{other?}]":   "[has {braces}]",
		"{{draft}} ${draft}":   "{{draft}} ${draft}",
		`{"json": 1} {not it}`: `{"json": 1} {not it}`,
	}
	for instruction, want := range tests {
		f := newFixture(t)
		f.addAgent("writer", `{"output_key": "draft"}`, says("has {braces}"))
		f.addAgent("reader", fmt.Sprintf(`{"instruction": %q}`, "reader "+instruction), says("done"))
		f.addPlaybook(`{"type": "sequential"}`, "writer", "reader")
		f.mustRun(playbookTurn)
		equal(t, f.lastMessages()[0], "reader "+want)
	}
}

func TestMisusedOutputKeysFailBeforeAModelIsAsked(t *testing.T) {
	tests := []struct{ root, spec, want string }{
		{`{"type": "parallel"}`, `{"output_key": "k"}`, `two branches of "root" have the output_key "k"`},
		{`{"type": "loop", "exitWhen": "typo == DONE"}`, `{"output_key": "k"}`, "reads no agent's output_key; they are: k"},
		{`{"type": "sequential"}`, `{"instruction": "Read {k}."}`, `the instruction of the agent "a" reads {k}`},
	}
	for _, test := range tests {
		f := newFixture(t)
		f.addAgent("a", test.spec)
		f.addAgent("b", test.spec)
		f.addPlaybook(test.root, "a", "b")
		if _, err := f.run(playbookTurn); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", test.root, err, test.want)
		}
		equal(t, len(f.requests), 0)
	}
}

func turnWithSchema(t *testing.T) agent.Turn {
	t.Helper()
	source := parseObject(t, `{"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}`)
	compiled, err := schema.Compile(source)
	if err != nil {
		t.Fatal(err)
	}
	turn := playbookTurn
	turn.Schema = compiled
	return turn
}

func TestAnAnswerThatMissesItsSchemaIsCorrectedTwice(t *testing.T) {
	f := newFixture(t)
	f.addAgent("a", `{"instruction": "a counts."}`, says("one"), says("1?"), says(`{"n": 1}`))
	f.addPlaybook(`{"ref": "a"}`)
	equal(t, value.Encode(f.mustRun(turnWithSchema(t)).Data), `{"n":1}`)

	f.journal = nil
	f.replies["a"] = slices.Repeat([]string{says("one")}, 4)
	_, err := f.run(turnWithSchema(t))
	if err == nil || !strings.HasPrefix(err.Error(), "the reply did not meet the outputSchema in 3 tries") {
		t.Errorf("got %v", err)
	}
}

func TestTheOutcomeOfALoopIsRestatedForTheSchema(t *testing.T) {
	f := newFixture(t)
	f.addAgent("a", `{}`, says("one"))
	f.addPlaybook(`{"type": "loop", "maxIterations": 1}`, "a")
	f.replies["Give"] = []string{says(`{"n": 1}`)}

	equal(t, value.Encode(f.mustRun(turnWithSchema(t)).Data), `{"n":1}`)
	equalLists(t, f.journalKeys(), "reply 1 a#1", "reply (answer)#1")
}
