package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/service/audit"
)

// AuditLine says who did what and when.
type AuditLine struct {
	ID      uuid.UUID `json:"id"`
	At      time.Time `json:"at"`
	Actor   string    `json:"actor"`
	Address string    `json:"address"`
	Action  string    `json:"action"`
	Subject string    `json:"subject"`
	Detail  string    `json:"detail"`
}

// AuditQuery narrows the log.
type AuditQuery struct {
	Action string `query:"action" doc:"An action such as secret.set, or an area such as secret."`
	Actor  string `query:"actor" doc:"A part of the actor's name."`
	Text   string `query:"q" doc:"Words to look for anywhere in an entry, and in the title of its subject."`
	Since  string `query:"since" doc:"A time in RFC 3339, or how long ago, such as 24h."`
	Until  string `query:"until"`
}

type auditInput struct {
	AuditQuery
	Paging
}

func (s *server) auditRoutes() {
	handle(s, route{
		id:         "list-audit",
		method:     http.MethodGet,
		path:       "/audit",
		permission: access.Administer,
		summary:    "Read the audit log",
	}, s.listAudit)
	handleResponse(s, route{
		id:         "export-audit",
		method:     http.MethodGet,
		path:       "/audit/export",
		permission: access.Administer,
		summary:    "Download it as CSV",
	}, s.exportAudit)
}

func (s *server) listAudit(ctx context.Context, caller access.Caller, in *auditInput) (List[AuditLine], error) {
	page, err := s.Audit.List(ctx, caller.Tenant, audit.Query(in.AuditQuery), in.page())
	if err != nil {
		return List[AuditLine]{}, err
	}
	return newList(page, func(l audit.Line) AuditLine { return AuditLine(l) }), nil
}

func (s *server) exportAudit(ctx context.Context, caller access.Caller, in *AuditQuery) (*huma.StreamResponse, error) {
	write, err := s.Audit.Export(ctx, caller.Tenant, audit.Query(*in))
	if err != nil {
		return nil, err
	}
	return &huma.StreamResponse{Body: func(answer huma.Context) {
		answer.SetHeader("Content-Type", audit.CSVType)
		answer.SetHeader("Content-Disposition", audit.CSVDisposition)
		if err := write(answer.BodyWriter()); err != nil {
			panic(http.ErrAbortHandler) // Break the connection, so that half a log is not taken for all of it.
		}
	}}, nil
}
