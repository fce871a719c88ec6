package e2e

import (
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"millrace/app"
	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// nginx runs the server block that the docs give, and returns a transport that trusts it.
func nginx(t *testing.T, public, behind string) http.RoundTripper {
	dir, lender := t.TempDir(), httptest.NewTLSServer(nil)
	lender.Close()
	docs, err := os.ReadFile(RepoPath("docs/operations.md"))
	key, keyErr := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	block := strings.NewReplacer("443", public, "127.0.0.1:8080", behind, "/etc/ssl/flows.pem", filepath.Join(dir, "pem")).Replace(regexp.MustCompile("(?s)server \\{.*?\n}").FindString(string(docs)))
	config := "daemon off; master_process off; pid pid; events {} http { access_log off; client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .; " + block + " }"
	pair := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	program, _ := exec.LookPath("nginx")
	proxy := exec.Command(cmp.Or(program, "/usr/sbin/nginx"), "-p", dir, "-c", "conf", "-e", "stderr")
	proxy.Stderr = t.Output()
	if err := cmp.Or(err, keyErr, os.WriteFile(filepath.Join(dir, "conf"), []byte(config), 0o600), os.WriteFile(filepath.Join(dir, "pem"), pair, 0o600), proxy.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = proxy.Process.Signal(syscall.SIGTERM)
		_ = proxy.Wait()
	})
	Until(t, "nginx", func() bool {
		conn, err := net.Dial("tcp", public)
		return err == nil && conn.Close() == nil
	})
	return lender.Client().Transport
}

func TestItWorksBehindNginx(t *testing.T) {
	t.Parallel()
	public, behind := freeAddress(t), freeAddress(t)
	m := Serve(t, func(s *app.Settings) {
		s.Addr, s.URL, s.TrustedProxies = behind, "https://"+public, []string{"127.0.0.1"}
	})
	v := newVisitor(t, m)
	v.client.Transport, m.URL = nginx(t, public, behind), "http://"+behind
	Contains(t, m.App.SetupURL, v.url+"/setup")
	response := v.open("POST", "/setup", setUp(m, Email, Password), "Origin", v.url)
	response.Body.Close()
	Contains(t, response.Header.Get("Set-Cookie"), "Secure", "HttpOnly", "SameSite=Lax")
	Equal(t, v.send("POST", "/example", nil, "Origin", "https://elsewhere.test"), "403")

	name := m.Applyf("triggers: {webhook: {enabled: true, auth: token}}\n"+constant, `"{{ run.url }}"`)
	Contains(t, v.read("GET", "/workflows/"+name+"/webhook", nil), v.url+"/api/workflow-webhooks/default/default/"+name)
	Contains(t, m.RunForResult(name, `{}`), v.url+"/runs/")
	Contains(t, Must[api.Invitation](m.Client, "POST", "/invitations", `{"email": "a@example.com", "role": "viewer"}`).Link, v.url+"/join")
	Equal(t, v.send("POST", "/api/workflow-webhooks/default/default/"+name, map[string][]string{"a": {strings.Repeat("x", 5<<20)}}, "X-Gitlab-Token", m.NewWebhookSecret(name)), "202")

	first, _ := stream(v, "topic=runs") // A buffer would hold these few bytes back for good.
	Equal(t, first, "data: runs ")
}
