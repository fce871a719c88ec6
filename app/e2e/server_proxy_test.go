package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"millrace/app"
	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

// nginxConfig keeps everything that nginx writes in its working folder. It takes the server block.
const nginxConfig = `
daemon off;
master_process off;
pid pid;
events {}
http {
	access_log off;
	client_body_temp_path .;
	proxy_temp_path .;
	fastcgi_temp_path .;
	uwsgi_temp_path .;
	scgi_temp_path .;
	%s
}`

// writeCertificate writes httptest's certificate and its key to a file, and returns a transport that trusts it.
func writeCertificate(t *testing.T, file string) http.RoundTripper {
	t.Helper()
	server := httptest.NewTLSServer(nil)
	server.Close()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	NoError(t, err)
	certificatePEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
	NoError(t, os.WriteFile(file, slices.Concat(certificatePEM, keyPEM), 0o600))
	return server.Client().Transport
}

// startNginx runs the server block that the docs give, and returns a transport that trusts its certificate.
func startNginx(t *testing.T, public, behind string) http.RoundTripper {
	t.Helper()
	dir := t.TempDir()
	certificate := filepath.Join(dir, "pem")
	transport := writeCertificate(t, certificate)

	docs, err := os.ReadFile(RepoPath("docs/operations.md"))
	NoError(t, err)
	block := regexp.MustCompile(`(?s)server \{.*?\n}`).FindString(string(docs))
	block = strings.NewReplacer("443", public, "127.0.0.1:8080", behind, "/etc/ssl/flows.pem", certificate).Replace(block)
	NoError(t, os.WriteFile(filepath.Join(dir, "conf"), fmt.Appendf(nil, nginxConfig, block), 0o600))

	program, err := exec.LookPath("nginx")
	if err != nil {
		program = "/usr/sbin/nginx" // That folder is often only on root's PATH.
	}
	nginx := exec.Command(program, "-p", dir, "-c", "conf", "-e", "stderr")
	nginx.Stderr = t.Output()
	NoError(t, nginx.Start())
	t.Cleanup(func() {
		_ = nginx.Process.Signal(syscall.SIGTERM)
		_ = nginx.Wait()
	})
	waitForListener(t, public)
	return transport
}

// waitForListener waits until a program that the test has started accepts connections.
func waitForListener(t *testing.T, address string) {
	t.Helper()
	Until(t, "a listener at "+address, func() bool {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return false
		}
		conn.Close()
		return true
	})
}

func TestTheServerWorksBehindNginx(t *testing.T) {
	t.Parallel()
	public := "127.0.0.1:" + freePort(t)
	behind := "127.0.0.1:" + freePort(t)
	publicURL := "https://" + public
	m := Serve(t, func(s *app.Settings) {
		s.Addr = behind
		s.URL = publicURL
		s.TrustedProxies = []string{"127.0.0.1"}
	})

	// The session goes through nginx, and calls to the API go straight to the server.
	s := m.NewSession()
	s.HTTP.Transport = startNginx(t, public, behind)
	m.URL = "http://" + behind

	Contains(t, m.App.SetupURL, publicURL+"/setup")
	response := s.Do("POST", "/setup", setupForm(m, Email, Password), "Origin", publicURL)
	response.Body.Close()
	Contains(t, response.Header.Get("Set-Cookie"), "Secure", "HttpOnly", "SameSite=Lax")
	Equal(t, s.Post("/example", nil, "Origin", "https://elsewhere.test"), "403")

	// Every address that the server hands out is the public one.
	name := m.Apply("triggers: {webhook: {enabled: true, auth: token}}\n" + ConstantSpec(`"{{ run.url }}"`))
	Contains(t, s.Read("/workflows/"+name+"/webhook"), publicURL+WebhookPath(name))
	Contains(t, m.RunForResult(name, `{}`), publicURL+"/runs/")
	invitation := Must[api.Invitation](m.Client, "POST", "/invitations", `{"email": "a@example.com", "role": "viewer"}`)
	Contains(t, invitation.Link, publicURL+"/join")

	largeBody := url.Values{"a": {strings.Repeat("x", 5<<20)}}
	Equal(t, s.Post(WebhookPath(name), largeBody, "X-Gitlab-Token", m.NewWebhookSecret(name)), "202")

	firstLine, _ := openSignals(s, "runs") // A buffer in nginx would hold these few bytes back for good.
	Equal(t, firstLine, "data: runs ")
}
