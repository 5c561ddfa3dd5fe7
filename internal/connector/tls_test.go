package connector

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	web "github.com/debatch/debatch/internal/connector/http"
	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/testkit/certtest"
)

func TestTLS_UsesAPrivateCAAndAClientCertificate(t *testing.T) {
	later := time.Now().Add(time.Hour)
	ca, serverKey := certtest.New(t, "erp", later)
	first, firstKey := certtest.New(t, "first", later)
	second, secondKey := certtest.New(t, "second", later)
	expired, expiredKey := certtest.New(t, "expired", time.Now().Add(-time.Hour))
	stranger, strangerKey := certtest.New(t, "stranger", later)

	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.TLS.PeerCertificates[0].Subject.CommonName)
	}))
	pair, err := tls.X509KeyPair([]byte(ca), []byte(serverKey))
	must(t, err)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	server.TLS.ClientCAs.AppendCertsFromPEM([]byte(first + second + expired))
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server.StartTLS()
	defer server.Close()

	router := newRouter(t, Options{})
	call := func(settings web.TLS) (outbound.Receipt, error) {
		return router.Call(t.Context(), named(callTo(flow.HTTP, server.URL), web.Options{TLS: settings}))
	}
	for name, both := range map[string]string{"first": first + firstKey, "second": secondKey + second} {
		t.Setenv("DEBATCH_TEST_PEM", both)
		if receipt, err := call(web.TLS{CA: ca, Cert: "env:DEBATCH_TEST_PEM", Key: "env:DEBATCH_TEST_PEM"}); err != nil || receipt.Reply != name {
			t.Errorf("with %s got %#v, %v", name, receipt, err)
		}
	}

	// None of these may ride on a connection that another's certificate has opened.
	for name, settings := range map[string]web.TLS{
		"none": {CA: ca}, "expired": {CA: ca, Cert: expired, Key: expiredKey}, "unknown": {CA: ca, Cert: stranger, Key: strangerKey},
	} {
		_, err := call(settings)
		if failure, ok := errors.AsType[*outbound.Failure](err); !ok || !failure.Temporary {
			t.Errorf("with %s got %v", name, err)
		}
	}
	_, err = call(web.TLS{Cert: first, Key: firstKey})
	_ = wantFailure(t, err, "TLS certificate not accepted", temporary)
	_, err = call(web.TLS{CA: ca, Cert: first, Key: secondKey})
	if detail := wantFailure(t, err, "the endpoint's tls cannot be used", permanent).Detail; !strings.Contains(detail, "does not match") {
		t.Errorf("got %q", detail)
	}
}
