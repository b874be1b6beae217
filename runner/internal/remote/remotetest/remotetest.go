// Package remotetest gives a test a remote on the S3 server that .ci/with-s3 runs. Start at NewGateway.
package remotetest

import (
	"crypto/rand"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// The credentials that .ci/with-s3 gives its server.
const (
	KeyID  = "test-key-id"
	Secret = "test-secret"
)

// A Gateway stands before the server, on loopback. It counts what passes, and can put faults in the way.
type Gateway struct {
	// Remote is a place in the server's bucket that no other test uses.
	Remote string
	// Env is all the AWS_* variables that boundlab reads, set so that it talks to the gateway and to nothing else.
	Env []string
	// Requests and Puts count requests, and Fetched the bytes of the answers.
	Requests, Puts, Fetched atomic.Int64

	server *httptest.Server
	lock   sync.Mutex
	fault  Fault
}

// A Fault answers a request in the server's place, or passes it on.
type Fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

// NewGateway skips the test unless .ci/with-s3 has started a server for it.
func NewGateway(t *testing.T) *Gateway {
	t.Helper()
	address := os.Getenv("BOUNDLAB_TEST_S3")
	if address == "" {
		t.Skip("run the tests under .ci/with-s3")
	}
	target, err := url.Parse(address)
	if err != nil || !net.ParseIP(target.Hostname()).IsLoopback() {
		t.Fatal("BOUNDLAB_TEST_S3 must be an address on loopback")
	}
	g := &Gateway{Remote: "s3://test/" + rand.Text()}
	server := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			r.Out.Host = r.In.Host // The signature covers it.
		},
		ModifyResponse: func(answer *http.Response) error {
			g.Fetched.Add(max(answer.ContentLength, 0))
			return nil
		},
		ErrorLog: log.New(io.Discard, "", 0),
	}
	serve := func(w http.ResponseWriter, r *http.Request) { g.serve(w, r, server) }
	g.server = httptest.NewServer(http.HandlerFunc(serve))
	t.Cleanup(g.Close)
	g.Env = Env(t, g.server.URL)
	return g
}

func (g *Gateway) serve(w http.ResponseWriter, r *http.Request, server http.Handler) {
	g.Requests.Add(1)
	if r.Method == http.MethodPut {
		g.Puts.Add(1)
	}
	g.lock.Lock()
	fault := g.fault
	g.lock.Unlock()
	if fault == nil {
		server.ServeHTTP(w, r)
		return
	}
	fault(w, r, server)
}

// SetFault hands all further requests to a fault, or with nil to the server again.
func (g *Gateway) SetFault(fault Fault) {
	g.lock.Lock()
	defer g.lock.Unlock()
	g.fault = fault
}

// Close makes the server unreachable.
func (g *Gateway) Close() {
	g.server.CloseClientConnections()
	g.server.Close()
}

// Env sets every AWS_* variable that boundlab reads, so that none of the user's own settings can count.
func Env(t *testing.T, endpoint string) []string {
	absent := filepath.Join(t.TempDir(), "absent")
	return []string{
		"AWS_ENDPOINT_URL_S3=" + endpoint, "AWS_ENDPOINT_URL=" + endpoint,
		"AWS_ACCESS_KEY_ID=" + KeyID, "AWS_SECRET_ACCESS_KEY=" + Secret, "AWS_SESSION_TOKEN=",
		"AWS_CONFIG_FILE=" + absent, "AWS_SHARED_CREDENTIALS_FILE=" + absent,
		"AWS_PROFILE=", "AWS_DEFAULT_PROFILE=", "AWS_REGION=", "AWS_DEFAULT_REGION=", "AWS_CA_BUNDLE=",
	}
}

// Setenv gives this process the variables, until the test ends.
func Setenv(t *testing.T, variables ...string) {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}
