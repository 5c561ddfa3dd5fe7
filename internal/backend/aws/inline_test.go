package aws

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/aws/sdk/sdktest"
	"github.com/debatch/debatch/internal/connector"
	web "github.com/debatch/debatch/internal/connector/http"
	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/connector/pointer"
	"github.com/debatch/debatch/internal/connector/sqs"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/option"
)

func callWith(target, document string, options any) outbound.Call {
	call := callTo(target)
	call.Endpoint.Named = &flow.Named{Options: option.Keep(options)}
	call.Body.Size, call.Body.SHA256 = int64(len(document)), fmt.Sprintf("%x", sha256.Sum256([]byte(document)))
	call.Body.Open = func(context.Context) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(document)), nil }
	return call
}

// packed is a call whose document is in a pack. unpacked says whether it has been put at its address.
func packed(target, document string) (call outbound.Call, unpacked *bool) {
	call, unpacked = callWith(target, document, pointer.Options{Body: "inline"}), new(bool)
	call.Body.Unpack = func(context.Context) error {
		*unpacked = true
		return nil
	}
	return call, unpacked
}

func TestQueue_GetsTheDocumentWhereItFits(t *testing.T) {
	var sent struct {
		MessageBody       string
		MessageAttributes map[string]struct{ StringValue string }
	}
	queue := sqs.Kind.New(stackOf(t, func(w http.ResponseWriter, r *http.Request) {
		if err := json.NewDecoder(r.Body).Decode(&sent); err != nil || len(sent.MessageBody) > 256<<10 {
			answering(http.StatusBadRequest, "InvalidParameterValue")(w, r)
			return
		}
		fmt.Fprint(w, `{"MessageId": "id-1"}`)
	}))
	for document, form := range map[string]string{
		"<é/>\r\n": "inline", "": "pointer", "\x00": "pointer", "S\xfcd": "pointer",
		strings.Repeat("a", 300<<10): "pointer", strings.Repeat("a", 1<<20): "pointer",
	} {
		call, unpacked := packed("http://127.0.0.1/000000000000/q", document)
		receipt, err := queue.Call(t.Context(), call)
		pointer := sent.MessageAttributes["Debatch-Pointer"].StringValue
		if points := strings.Contains(pointer, `"document"`); points != *unpacked || points != (form == "pointer") {
			t.Errorf("%.10q: unpacked is %v, with %s", document, *unpacked, pointer)
		}
		if err != nil || receipt.Reply != "id-1" || sent.MessageAttributes["Debatch-Body"].StringValue != form ||
			sent.MessageBody != map[string]string{"inline": document, "pointer": pointer}[form] || !strings.Contains(pointer, `"key":"A 1"`) {
			t.Errorf("%.10q: got %v and %.300v, want %s", document, err, sent, form)
		}
	}
}

func TestFunction_GetsTheDocumentWhereItFits(t *testing.T) {
	var event pointer.Pointer
	function := newFunction(t, func(w http.ResponseWriter, r *http.Request) {
		event = pointer.Pointer{}
		if err := json.NewDecoder(r.Body).Decode(&event); err != nil || r.ContentLength > 6<<20 {
			t.Errorf("got %d bytes: %v", r.ContentLength, err)
		}
		fmt.Fprint(w, `{"order": 7}`)
	})
	for document, fits := range map[string]bool{"<a/>": true, "S\xfcd": false, strings.Repeat(`"`, 3<<20): false} {
		call, unpacked := packed("f", document)
		receipt, err := function.Call(t.Context(), call)
		if *unpacked == fits || (event.Document == "") != fits {
			t.Errorf("%.10q: unpacked is %v, with the address %q", document, *unpacked, event.Document)
		}
		if err != nil || receipt.Reply != `{"order": 7}` || event.IdempotencyKey != "once" || (event.Body != nil) != fits || fits && *event.Body != document {
			t.Errorf("%.10q: got %#v, %v", document, receipt, err)
		}
	}
}

var authorization = regexp.MustCompile(`^AWS4-HMAC-SHA256 Credential=test/(\d+/eu-north-1/execute-api/aws4_request), SignedHeaders=(\S+), Signature=(\w+)$`)

// signedRightly works a signature out again from what arrived, without the SDK.
func signedRightly(r *http.Request) bool {
	parts := authorization.FindStringSubmatch(r.Header.Get("Authorization"))
	if parts == nil {
		return false
	}
	r.Header.Set("Host", r.Host)
	canonical := r.Method + "\n" + strings.ReplaceAll(r.URL.EscapedPath(), "%", "%25") + "\n" + r.URL.RawQuery + "\n"
	for name := range strings.SplitSeq(parts[2], ";") {
		canonical += name + ":" + r.Header.Get(name) + "\n"
	}
	body, _ := io.ReadAll(r.Body)
	canonical += fmt.Sprintf("\n%s\n%x", parts[2], sha256.Sum256(body))
	signature := []byte("AWS4test")
	toSign := fmt.Sprintf("AWS4-HMAC-SHA256\n%s\n%s\n%x", r.Header.Get("X-Amz-Date"), parts[1], sha256.Sum256([]byte(canonical)))
	for _, text := range append(strings.Split(parts[1], "/"), toSign) {
		mac := hmac.New(sha256.New, signature)
		mac.Write([]byte(text))
		signature = mac.Sum(nil)
	}
	return fmt.Sprintf("%x", signature) == parts[3] && strings.Contains(parts[2], "idempotency-key")
}

func TestSigner_SignsWhatIsSent(t *testing.T) {
	cfg := sdktest.Config(t, func(w http.ResponseWriter, r *http.Request) {
		if !signedRightly(r) {
			http.Error(w, r.Header.Get("Authorization"), http.StatusForbidden)
		}
	})
	router := connector.New(connector.Options{Env: onStack(cfg, nil, "")})
	defer router.Close()
	for _, document := range []string{"", "<a/>", strings.Repeat("a", 100<<10)} {
		call := callWith(*cfg.BaseEndpoint+"/orders/{key}?k={key}", document, web.Options{Auth: web.Auth{AWS: &web.AWS{Service: "execute-api", Region: "eu-north-1"}}})
		call.Endpoint.Scheme = flow.HTTP
		if _, err := router.Call(t.Context(), call); err != nil {
			t.Errorf("%d bytes: %v", len(document), err)
		}
	}
}
