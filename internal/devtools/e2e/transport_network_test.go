package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"mcp-connect/internal/config"
	"mcp-connect/internal/devtools/harness"
)

func TestRelayUsesTheServersProxyAndCertificates(t *testing.T) {
	t.Parallel()
	server := httptest.NewUnstartedServer(httpScript{})
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)

	// The server's certificate and key also serve as the client certificate.
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	harness.AssertNoError(t, err)
	certFile, keyFile := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	harness.AssertNoError(t, os.WriteFile(certFile,
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	harness.AssertNoError(t,
		os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))

	var tunnels atomic.Int32
	proxy := startHTTPPeer(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		targetConn, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil {
			return
		}
		defer targetConn.Close()
		clientConn, _, _ := http.NewResponseController(w).Hijack()
		tunnels.Add(1)
		_, _ = io.WriteString(clientConn, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			defer clientConn.Close()
			_, _ = io.Copy(clientConn, targetConn)
		}()
		_, _ = io.Copy(targetConn, clientConn)
	}))

	entry := config.Entry{URL: server.URL}
	response := startRelayAgent(t, entry).CallTool("any", `{}`)
	if !strings.Contains(response.GetString(resultTextPath), "caFile") {
		t.Errorf("without the CA: %s", response)
	}
	entry.CAFile = certFile
	requireFields(t, startRelayAgent(t, entry).CallTool("any", `{}`), resultCodePath, "REMOTE_UNAVAILABLE")
	entry.ClientCert, entry.ClientKey, entry.Proxy = certFile, keyFile, proxy.URL
	requireFields(t, startRelayAgent(t, entry).CallTool("any", `{}`), "result.served", "true")
	if tunnels.Load() == 0 {
		t.Error("the proxy was not used")
	}
}

func TestRelayKeepsCredentialsWithinTheOrigin(t *testing.T) {
	t.Parallel()
	var misdirected atomic.Int32
	other := startHTTPPeer(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { misdirected.Add(1) }))
	mux := http.NewServeMux()
	mux.Handle("/away", http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	mux.Handle("/moved", http.RedirectHandler("/mcp", http.StatusPermanentRedirect))
	mux.Handle("GET /sse", httpScript{"GET": func(w httpExchange) {
		w.writeStream("event: endpoint\ndata: %s/inbox\n\n", other.URL)
		w.waitForDisconnect()
	}})
	mux.Handle("/mcp", httpScript{
		"tools/call": func(w httpExchange) {
			w.sendResult(`{"content":[],"key":"` + w.request.Header.Get("X-Key") + `"}`)
		},
	})
	origin := startHTTPPeer(t, mux).URL
	call := func(path string) harness.JSON {
		headers := map[string]string{"X-Key": "k1", "Authorization": "Bearer k2"}
		return startRelayAgent(t, config.Entry{URL: origin + path, Headers: headers}).CallTool("any", `{}`)
	}

	requireFields(t, call("/moved"), "result.key", "k1")
	for _, path := range []string{"/away", "/sse"} {
		response := call(path)
		if !strings.Contains(response.GetString(resultTextPath), "credentials are not sent on") {
			t.Errorf("%s: %s", path, response)
		}
	}
	if count := misdirected.Load(); count > 0 {
		t.Errorf("the other origin got %d requests", count)
	}
}
