package web

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"millrace/app/adapter/panics"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/views"
)

func TestAPanicWhileDescribingIsShownAsARefusal(t *testing.T) {
	explain := func(err error) *problem.Error { return problem.New(problem.Internal, "%v", err) }
	r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/new/workflows", nil)
	// With no engine, the generator panics at once.
	q := &request{Services: &Services{Explain: explain}, r: r, ctx: r.Context(), kind: views.KindOf(resource.KindWorkflow)}
	e := views.Editor{Frame: views.Frame{URL: r.URL}}
	if err := q.generate(&e); err != nil || e.Ask.Refusal.Message != panics.ErrPanicked.Error() {
		t.Errorf("got %v and %v", err, e.Ask.Refusal)
	}
}
