package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"millrace/app"
	"millrace/app/adapter/outbound"
	"millrace/app/api"
)

var errToken = errors.New("the API token is missing, wrong or expired. Create one under Settings, and set it as MILLRACE_TOKEN")

// client calls a server's API, and holds the flags for that. On the server's
// own machine it needs none, since it also reads the server's settings.
type client struct {
	URL   string `env:"MILLRACE_URL" name:"url" help:"The server's address."`
	Addr  string `env:"MILLRACE_ADDR" default:"127.0.0.1:8080" hidden:""`
	Token string `env:"MILLRACE_TOKEN,MILLRACE_ADMIN_TOKEN" help:"An API token."`
}

func (c *client) get(ctx context.Context, path string, reply any) error {
	return c.call(ctx, http.MethodGet, path, "", nil, reply)
}

// call decodes the answer into reply or, if that is an io.Writer, copies it there.
func (c *client) call(ctx context.Context, method, path, contentType string, body io.Reader, reply any) error {
	base, err := app.PublicURL(c.URL, c.Addr)
	if err != nil {
		return err
	}
	if c.Token == "" {
		return errToken
	}
	request, err := http.NewRequestWithContext(ctx, method, base+api.Prefix+path, body)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(c.Token))
	if body != nil {
		request.Header.Set("Content-Type", contentType)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return fmt.Errorf("no answer from the server: %w\nStart one with `millrace serve`, or set MILLRACE_URL to its address",
			outbound.ExplainCertificate(err))
	}
	defer response.Body.Close()
	notMillrace := fmt.Errorf("%s answered %s, and not as Millrace does. Check MILLRACE_URL", base, response.Status)
	if response.StatusCode >= http.StatusBadRequest {
		var failure api.Failure
		if err := json.NewDecoder(response.Body).Decode(&failure); err != nil || failure.Detail == "" {
			return notMillrace
		}
		if failure.Status == http.StatusUnauthorized {
			return errToken
		}
		return failure.Refusal()
	}
	if file, isFile := reply.(io.Writer); isFile {
		_, err := io.Copy(file, response.Body)
		return err
	}
	if err := json.NewDecoder(response.Body).Decode(reply); err != nil {
		return notMillrace
	}
	return nil
}
