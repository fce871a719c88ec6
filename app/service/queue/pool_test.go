package queue

import (
	"maps"
	"testing"
)

func TestWorkersGoToTheGroupAndThenTheOwnerWithTheFewest(t *testing.T) {
	for _, c := range []struct {
		name    string
		running map[Owner]int
		waiting []Owner
		want    map[Owner]int
	}{
		{"one owner uses them all", nil, []Owner{"1/a"}, map[Owner]int{"1/a": 20}},
		{"groups come before owners", nil, []Owner{"1/a", "1/b", "2/c"}, map[Owner]int{"1/a": 5, "1/b": 5, "2/c": 10}},
		{"whoever is behind catches up", map[Owner]int{"1/a": 12}, []Owner{"1/a", "2/c"}, map[Owner]int{"2/c": 8}},
		{"a newcomer takes one of the reserve", map[Owner]int{"1/a": 20}, []Owner{"1/a", "1/b"}, map[Owner]int{"1/b": 1}},
		{
			"one group can't use up another's reserve",
			map[Owner]int{"1/a": 20, "1/b": 1, "1/c": 1},
			[]Owner{"1/d", "2/e", "2/f"},
			map[Owner]int{"2/e": 1},
		},
		{"the reserves end", map[Owner]int{"1/a": 24}, []Owner{"2/b"}, map[Owner]int{}},
	} {
		p := newPool("test", 20)
		for owner, workers := range c.running {
			p.count(owner, workers)
		}
		if got := p.takeShares(c.waiting, maxFetch); !maps.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestNoJobIsHandedOffPastOneThatWaits(t *testing.T) {
	p := newPool("test", 1)
	if !p.takeForHandOff("1/a") {
		t.Fatal("a free worker was refused")
	}
	if p.takeForHandOff("1/a") {
		t.Fatal("the limit was passed")
	}
	if backlog := p.release("1/a", 1); !backlog {
		t.Error("the job that was refused is not known to wait")
	}
	if p.takeForHandOff("1/a") {
		t.Error("a new job overtook the one that waits")
	}
}
