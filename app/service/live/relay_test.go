package live

import "testing"

func TestAHubTellsItsOwnWatchersOnce(t *testing.T) {
	here, there := NewHub(), NewHub()
	heardHere, heardThere := 0, 0
	here.On(TimerSet, func() { heardHere++ })
	there.On(TimerSet, func() { heardThere++ })

	here.Signal(TimerSet)
	relayed := here.senderMark + Payloads([]Topic{TimerSet})[0]
	here.signalPayload(relayed)
	there.signalPayload(relayed)

	if heardHere != 1 || heardThere != 1 {
		t.Errorf("heard %d times here, and %d there", heardHere, heardThere)
	}
}

func TestTooManyUnsentTopicsBecomeEverything(t *testing.T) {
	hub := NewHub()
	for id := range int64(maxUnsent + 1) {
		hub.Signal(RunsChanged(id))
	}
	if _, kept := hub.unsent[Everything]; !kept || len(hub.unsent) != 1 {
		t.Errorf("%d topics are kept", len(hub.unsent))
	}

	heard := 0
	hub.On(TimerSet, func() { heard++ })
	hub.signalPayload(string(Everything))
	if heard != 1 {
		t.Errorf("a watcher heard it %d times", heard)
	}
}
