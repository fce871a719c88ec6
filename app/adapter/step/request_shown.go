package step

import (
	"sync"
	"time"

	"millrace/app/core/value"
)

const (
	// slowRequest is how long a request may take before a page is told of it. Most are answered sooner, and cost nothing.
	slowRequest = 200 * time.Millisecond
	// maxShownField bounds each field of a request that is shown while it waits for its answer.
	maxShownField = 64 << 10
)

// showSlowRequest shows the rendered fields on the run's page if hide has not been called within slowRequest,
// and then until it is called. The fields must not change meanwhile.
func (x *execution) showSlowRequest() (hide func()) {
	if x.ShowRequest == nil {
		return func() {}
	}
	var showing sync.WaitGroup
	var end func()
	showing.Add(1)
	timer := time.AfterFunc(slowRequest, func() {
		defer showing.Done()
		end = x.ShowRequest(x.shownFields())
	})
	return func() {
		if timer.Stop() {
			return
		}
		showing.Wait()
		end()
	}
}

func (x *execution) shownFields() value.JSON {
	shown := value.NewObject()
	for name, v := range x.rendered.All() {
		v = x.masker.Value(v)
		if text := value.Text(v); len(text) > maxShownField {
			v = value.Shorten(text, maxShownField)
		}
		shown.Set(name, v)
	}
	return value.Encode(shown)
}
