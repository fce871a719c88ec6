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
	// The generator has no services, so it panics at once.
	q := &request{Services: &Services{Explain: explain}, r: r, ctx: r.Context(), kind: views.KindOf(resource.KindWorkflow)}
	e := views.Editor{Frame: views.Frame{URL: r.URL}}

	if err := q.generateDraft(&e); err != nil {
		t.Fatal(err)
	}
	if e.Describe.Refusal.Message != panics.ErrPanicked.Error() {
		t.Errorf("the panel shows %v", e.Describe.Refusal)
	}
}
