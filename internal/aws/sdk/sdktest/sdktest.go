// Package sdktest points the real SDK at a test's own server.
package sdktest

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/debatch/debatch/internal/aws/sdk"
)

// Serve replaces the AWS environment with one that leads to handler, on loopback, and nowhere else.
func Serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
	return server
}

// Config is the product's own configuration, loaded under Serve.
func Config(t *testing.T, handler http.HandlerFunc) aws.Config {
	t.Helper()
	Serve(t, handler)
	cfg, err := sdk.Load(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}
