package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"

	"millrace/app"
	. "millrace/app/e2e/apptest"
)

const formsPath = "/forms/default/default/"

// formSpec returns a workflow with a form for the given audience, and one step.
func formSpec(access, step string) string {
	return fmt.Sprintf(`
triggers: {form: {enabled: true, access: %s}}
inputs: [{name: f, type: file}, {name: note, label: Your note}, {name: count, type: number}]
steps: [%s]`, access, step)
}

const quietStep = `{id: v, type: transform, transform: {value: 1}}`

func replyStep(fields string) string { return `{id: r, type: respond, respond: {` + fields + `}}` }

// strangerAt returns a session that keeps no cookies.
func strangerAt(m *Server) Session {
	s := m.NewSession()
	s.HTTP.Jar = nil
	return s
}

func TestAStrangerLearnsOnlyOfPublicForms(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	stranger := strangerAt(m)
	rival := m.AddRivalTenant().Session
	public := m.Apply(formSpec("public", quietStep))
	response := stranger.Do(http.MethodGet, formsPath+public, nil)
	Equal(t, len(response.Cookies()), 0)
	page := ReadBody(t, response)
	Contains(t, page, "Your note")
	NotContains(t, page, "<script")

	members := formsPath + m.Apply(formSpec("members", quietStep))
	for _, path := range []string{members, formsPath + m.Apply(ConstantSpec("1")), formsPath + "none", "/forms/no/such/one"} {
		signIn := "/sign-in?next=" + url.QueryEscape(path)
		Equal(t, stranger.Get(path), signIn)
		Equal(t, submitWithFile(stranger, path, "x", nil).location, signIn)
		Equal(t, rival.Get(path), "404")
		Equal(t, submitWithFile(rival, path, "x", nil), submit(rival, members, nil))
	}

	status, _ := m.Send(http.MethodPost, formsPath+public, `{"note": "hi"}`, "Content-Type", "application/json")
	Equal(t, status, http.StatusBadRequest)
	m.Put("/workflows/"+public+"/disable", "")
	Contains(t, stranger.Read(formsPath+public), "closed")
	Equal(t, submitWithFile(stranger, formsPath+public, "x", nil).status, http.StatusNotFound)
	Equal(t, m.Count("SELECT (SELECT count(*) FROM runs) + (SELECT count(*) FROM file_chunks)"), 0)
}

func TestAViewerSendsAMembersFormAndAloneGetsItsFile(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(formSpec("members", replyStep(`body: "{{ inputs.f }}"`)))
	path := formsPath + name
	m.AddMember("viewer@example.com", "viewer")
	viewer := m.NewSession()
	Equal(t, viewer.Post("/sign-in", url.Values{"email": {"viewer@example.com"}, "password": {Password}, "next": {path}}), path)
	Contains(t, viewer.Read(path), "Your note", "viewer@example.com")
	Contains(t, viewer.Read("/workflows/"+name), m.URL+path)
	Equal(t, submitWithFile(viewer, path, "x", nil, "Sec-Fetch-Site", "cross-site").status, http.StatusForbidden)

	key := url.Values{"key": {"k"}}
	sent := submitWithFile(viewer, path, "mine", key).location
	Contains(t, viewer.Read(sent), "scan.txt", sent+"/file")
	Equal(t, viewer.Read(sent+"/file"), "mine")
	runs := m.Runs(name)
	Equal(t, len(runs), 1)
	Equal(t, runs[0].Trigger, "form")
	Equal(t, runs[0].StartedBy, "viewer@example.com")

	other := m.AddMember("other@example.com", "viewer").Session
	Equal(t, other.Get(sent+"/file"), "404")
	Contains(t, strangerAt(m).Get(sent+"/file"), "/sign-in")
	submitWithFile(other, path, "mine", key)
	Equal(t, len(m.Runs(name)), 2)
}

func TestAPublicFormIsOneRunHoweverOftenItArrives(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	servers := []*Server{m, m.ServeAnother()}
	name := m.Apply(formSpec("public", replyStep(`body: "{{ inputs.f }}"`)))
	path := formsPath + name
	key := regexp.MustCompile(`name="key" value="(\w+)"`).FindStringSubmatch(strangerAt(m).Read(path))[1]

	receipts := make([]string, 4)
	var clicks sync.WaitGroup
	for i := range receipts {
		clicks.Go(func() {
			receipts[i] = submitWithFile(strangerAt(servers[i%2]), path, "one", url.Values{"key": {key}}).location
		})
	}
	clicks.Wait()
	for _, sent := range receipts {
		Equal(t, strangerAt(servers[1]).Read(sent+"/file"), "one")
	}
	Equal(t, len(m.Runs(name)), 1)
	Until(t, "the files of the repeats are deleted", func() bool { return m.Count("SELECT count(*) FROM files") == 1 })

	// A mistake keeps the text and the file, which a stranger is not offered for download.
	stranger := strangerAt(m)
	refused := submitWithFile(stranger, path, "two", url.Values{"key": {key}, "input.count": {"few"}, "input.note": {"<b>"}})
	Equal(t, refused.status, http.StatusBadRequest)
	Contains(t, refused.body, "must be a number", `value="few"`, `value="&lt;b&gt;"`, "scan.txt", key)
	NotContains(t, refused.body, "/files/")
	corrected := submit(stranger, path, url.Values{"key": {key}, "input.f": {"", offeredFile(refused.body)}})
	Equal(t, stranger.Read(corrected.location+"/file"), "two")

	// A receipt opens nothing but its own answer.
	elsewhere := strings.Replace(corrected.location, name, m.Apply(formSpec("public", quietStep)), 1)
	for _, wrong := range []string{elsewhere, path + "/sent/AAAA", path + "/sent/" + m.Runs(name)[0].ID} {
		Equal(t, stranger.Get(wrong), "404")
	}
}

func TestThePageAfterAFormShowsTheReplyAndNeverTheRun(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	stranger := strangerAt(m)
	const failing = `{id: v, type: transform, transform: {value: "{{ 'classified' | fromjson }}"}, next: r}, `
	const skipped = `{id: r, type: respond, if: "inputs.note == 'other'", respond: {body: classified}}`
	for step, want := range map[string]string{
		replyStep(`body: "**Got** {{ inputs.note }}"`):  "<strong>Got</strong> &lt;script&gt; <em>x</em>",
		replyStep(`status: 409, body: "Sold out"`):      "Sold out",
		replyStep(`status: 500`):                        "Sorry",
		replyStep(`body: {for: classified}`):            "Thank you",
		failing + replyStep(`body: "classified reply"`): "Sorry",
		skipped:   "Thank you",
		quietStep: "Thank you",
	} {
		name := m.Apply(formSpec("public", step))
		sent := stranger.Post(formsPath+name, url.Values{"input.note": {"<script> [x](javascript:alert(1))"}})
		page := ReadBody(t, stranger.Do(http.MethodGet, sent, nil))
		Contains(t, page, want)
		NotContains(t, sent+page, m.Runs(name)[0].ID, "/runs", "classified", "<script", "javascript:")
		Equal(t, stranger.Get(sent+"/file"), "404")
	}
}

func TestAPublicFormsLimitsHoldAcrossServers(t *testing.T) {
	t.Parallel()
	m := Serve(t, func(s *app.Settings) { s.TrustedProxies = []string{"127.0.0.1"} })
	strangers := []Session{strangerAt(m), strangerAt(m.ServeAnother())}
	name := m.Apply(formSpec("public", quietStep))
	sendFrom := func(address, content string) formAnswer {
		return submitWithFile(strangers[0], formsPath+name, content, url.Values{"input.note": {"typed"}}, "X-Forwarded-For", address)
	}
	expectRefusal := func(answer formAnswer, status int, words string) {
		t.Helper()
		Equal(t, answer.status, status)
		Contains(t, answer.body, words, `value="typed"`)
		Equal(t, offeredFile(answer.body) == "", strings.Contains(answer.body, "Choose a file again"))
	}

	// All of these addresses are in one network.
	for i := range 30 {
		Contains(t, strangers[i%2].Post(formsPath+name, nil, "X-Forwarded-For", fmt.Sprintf("2001:db8::%d", i)), "/sent/")
	}
	expectRefusal(sendFrom("2001:db8::ff", "x"), http.StatusTooManyRequests, "Send it again in 10 minutes")
	expectRefusal(sendFrom("192.0.2.1", strings.Repeat("x", 25<<20+1)), http.StatusRequestEntityTooLarge, "25 MiB of files")

	m.Exec("UPDATE form_allowances SET used = (200 << 20) - 1000 WHERE network = '192.0.2.1' AND unit = 'bytes'")
	expectRefusal(sendFrom("192.0.2.1", strings.Repeat("x", 1001)), http.StatusTooManyRequests, "data from your network")
	m.Exec("UPDATE form_allowances SET used = 2::bigint << 30 WHERE network = ''")
	expectRefusal(sendFrom("192.0.2.2", "x"), http.StatusTooManyRequests, "as much data as it can")
	Equal(t, len(m.Runs(name)), 30)
	Until(t, "nothing of the refused files is left", func() bool { return m.Count("SELECT count(*) FROM file_chunks") == 0 })

	m.Exec("UPDATE form_allowances SET until = now() - interval '1 second'")
	Contains(t, sendFrom("2001:db8::ff", "x").location, "/sent/")
}
