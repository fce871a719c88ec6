package web

import "millrace/app/core/access"

// releaseRoutes lists the pages and forms of environments, the gallery and evaluations.
var releaseRoutes = []route{
	get("/workflows/{name}/releases", access.Read, showReleases),
	post("/workflows/{name}/releases", access.Write, promote),
	post("/workflows/{name}/releases/latest", access.Write, clearProd),
	post("/workflows/{name}/gate", access.Administer, setGate),
	post("/workflows/{name}/template", access.Write, saveTemplate),

	get("/gallery", access.Read, showGallery),
	get("/gallery/{template}", access.Read, showTemplate),
	post("/gallery/{template}", access.Write, cloneTemplate),
	post("/gallery/{template}/delete", access.Write, deleteTemplate),

	get("/evaluations/{name}", access.Read, showResults),
	get("/evaluations/{name}/export", access.Read, exportEvaluation),
	post("/evaluations/{name}", access.Write, evaluate),
}
