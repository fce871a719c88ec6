package web

import (
	"net/http"
	"slices"

	"millrace/app/core/access"
	"millrace/app/core/resource"
	"millrace/app/service/account"
	"millrace/views"
)

// route is an address that is served. One that names no permission is refused to everybody.
type route struct {
	method, pattern string
	permission      access.Permission
	handle          func(*request) error
	kind            views.Kind
}

// anyone stands for the permission of a route that needs no sign-in.
const anyone access.Permission = "anyone"

func get(pattern string, permission access.Permission, handle func(*request) error) route {
	return route{method: http.MethodGet, pattern: pattern, permission: permission, handle: handle}
}

func post(pattern string, permission access.Permission, handle func(*request) error) route {
	return route{method: http.MethodPost, pattern: pattern, permission: permission, handle: handle}
}

// routes lists every page and form.
var routes = slices.Concat(catalogRoutes(), releaseRoutes, []route{
	get("/setup", anyone, showSetup),
	post("/setup", anyone, saveSetup),
	get("/sign-in", anyone, showSignIn),
	post("/sign-in", anyone, signIn),
	post("/sign-out", anyone, signOut),
	get("/sso", anyone, beginSSO),
	get(account.CallbackPath, anyone, finishSSO),
	get("/join", anyone, showOffer),
	post("/join", anyone, join),
	post("/switch", access.Read, switchTenant),

	get("/", access.Read, showHome),
	get("/signals", access.Read, streamSignals),
	get("/rows", access.Read, showRows),
	post("/example", access.Write, runExample),
	post("/approvals/{id}", access.Trigger, decideApproval),

	get("/workflows/{name}/export", access.Read, exportWorkflow),
	get("/workflows/{name}", access.Read, showWorkflow),
	get("/workflows/{name}/runs", access.Read, listExecutions),
	get("/workflows/{name}/run", access.Trigger, showRunForm),
	post("/workflows/{name}/run", access.Trigger, startRun),
	get("/workflows/{name}/webhook", access.Read, showWebhook),
	post("/workflows/{name}/webhook", access.Write, rotateSecret),
	get("/workflows/{name}/graph", access.Read, showGraph),
	get("/workflows/{name}/schedules", access.Read, showSchedule),
	post("/workflows/{name}/schedules", access.Trigger, pauseSchedule),
	post("/workflows/{name}/schedules/run", access.Trigger, runSchedule),
	post("/workflows/{name}/poll", access.Trigger, pollNow),
	post("/workflows/{name}/state", access.Write, setState),
	post("/workflows/{name}/reset", access.Write, resetMemory),
	post("/workflows/{name}/duplicate", access.Write, duplicateWorkflow),
	get("/workflows/{name}/chat", access.Trigger, showChat),
	post("/workflows/{name}/chat", access.Trigger, sendMessage),

	get("/runs", access.Read, listRuns),
	get("/runs/{id}", access.Read, showRun),
	get("/runs/{id}/steps/{visit}", access.Read, showWork),
	get("/runs/{id}/steps/{visit}/parts", access.Read, listParts),
	get("/runs/{id}/steps/{visit}/transcript", access.Read, showTranscript),
	get("/runs/{id}/steps/{visit}/transcript/{number}", access.Read, showEntry),
	get("/runs/{id}/case", access.Write, showCaseForm),
	post("/runs/{id}/case", access.Write, saveCase),
	post("/runs/{id}/retry", access.Trigger, retryRun),
	post("/runs/{id}/cancel", access.Trigger, cancelRun),

	get("/settings", access.Read, showAccount),
	post("/settings", access.Read, changePassword),
	get("/settings/tokens", access.Read, showTokens),
	post("/settings/tokens", access.Read, createToken),
	post("/settings/tokens/{id}/delete", access.Read, revokeToken),
	get("/settings/people", access.Administer, showPeople),
	post("/settings/people", access.Administer, invite),
	post("/settings/people/{person}", access.Administer, setRole),
	post("/settings/people/{person}/delete", access.Administer, removePerson),
	post("/settings/invitations/{id}/delete", access.Administer, withdrawInvitation),
	get("/settings/tenant", access.Administer, showTenant),
	post("/settings/tenant", access.Administer, createTenant),
	post("/settings/tenant/review", access.Administer, requireReview),
	get("/settings/audit", access.Administer, showAudit),
	get("/settings/audit/export", access.Administer, exportAudit),
	get("/settings/secrets", access.Administer, showSecrets),
	post("/settings/secrets", access.Administer, saveSecret),
	post("/settings/secrets/{name}/delete", access.Administer, deleteSecret),
})

// catalogRoutes gives each kind of resource its list and its editor.
func catalogRoutes() (all []route) {
	for _, kind := range views.Kinds {
		write, open := kind.WritePermission(), access.Read
		add := func(method, pattern string, permission access.Permission, handle func(*request) error) {
			all = append(all, route{method, pattern, permission, handle, kind})
		}
		if kind.Name == resource.KindWorkflow {
			open = write // It has other pages for those who only read.
		}
		if !kind.Archivable {
			add(http.MethodPost, kind.URL("{name}")+"/delete", write, deleteResource)
		}
		versions := kind.URL("{name}") + "/versions/{version}"
		add(http.MethodGet, versions, access.Read, showVersion)
		add(http.MethodPost, versions, write, rollBack)
		add(http.MethodPost, versions+"/review", access.Administer, review)
		add(http.MethodGet, kind.Path, access.Read, listResources)
		add(http.MethodPost, kind.Path, write, uploadFiles)
		add(http.MethodGet, kind.NewURL(), write, showEditor)
		add(http.MethodPost, kind.NewURL(), write, edit)
		add(http.MethodGet, kind.EditURL("{name}"), open, showEditor)
		add(http.MethodPost, kind.EditURL("{name}"), write, edit)
	}
	return all
}
