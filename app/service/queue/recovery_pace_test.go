package queue

import (
	"slices"
	"testing"
)

func TestLostJobsComeBackTwiceAsManyAtATime(t *testing.T) {
	var pace recoveryPace
	var got []int
	for lost := 500; lost > 0; lost -= got[len(got)-1] {
		got = append(got, pace.next(lost))
	}
	got = append(got, pace.next(0), pace.next(500))

	if want := []int{32, 64, 128, 256, 20, 0, 32}; !slices.Equal(got, want) {
		t.Errorf("the sweeps recovered %v, and should have recovered %v", got, want)
	}
}
