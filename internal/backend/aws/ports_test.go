package aws

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/aws/sdk/sdktest"
	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/connector/s3"
	"github.com/debatch/debatch/internal/flow"
)

func TestOnDemand(t *testing.T) {
	call := outbound.Call{
		Endpoint: flow.Endpoint{Scheme: flow.S3, Target: "out/orders"}, Folder: "A", File: "1.xml",
		Body: outbound.Body{Address: "/data/1", Size: 4, Open: func(context.Context) (io.ReadCloser, error) {
			return io.NopCloser(strings.NewReader("<a/>")), nil
		}},
	}
	for _, c := range []struct{ name, unset, advice string }{
		{name: "it connects at first use"},
		{name: "no region suspends with advice", unset: "AWS_REGION", advice: "set AWS_REGION"},
		{name: "no credentials suspend with advice", unset: "AWS_ACCESS_KEY_ID", advice: "set AWS_PROFILE"},
	} {
		t.Run(c.name, func(t *testing.T) {
			remote := OnDemand()
			sdktest.Serve(t, func(w http.ResponseWriter, r *http.Request) {
				switch r.Method {
				case http.MethodHead:
					w.WriteHeader(http.StatusNotFound)
				case http.MethodPost:
					fmt.Fprint(w, `{"SecretString": "token"}`)
				}
			})
			if c.unset != "" {
				t.Setenv(c.unset, "")
			}
			reply, callErr := s3.Kind.New(remote).Call(t.Context(), call)
			secret, secretErr := remote.Secret(t.Context(), "erp")
			if c.advice == "" {
				if reply.String() != "stored as s3://out/orders/A/1.xml" || secret != "token" {
					t.Errorf("got %q, %v and %q, %v", reply, callErr, secret, secretErr)
				}
				return
			}
			for _, err := range []error{callErr, secretErr} {
				if failure, ok := errors.AsType[*outbound.Failure](err); !ok || failure.Temporary || !strings.Contains(failure.Detail, c.advice) {
					t.Errorf("got %#v", err)
				}
			}
		})
	}
}
