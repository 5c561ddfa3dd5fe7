// Command relay is a function with a URL, through which a stack calls the tests' receiver.
// It leaves each request in a bucket as calls/ID, and waits for the tests to write replies/ID.
// So the machine that runs the tests accepts no connection.
package main

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambda"

	"github.com/debatch/debatch/internal/aws/sdk"
	"github.com/debatch/debatch/internal/backend/aws/bucket"
	"github.com/debatch/debatch/internal/engine/port"
)

const poll = 200 * time.Millisecond

type relay struct {
	objects port.Objects
	// token starts every path. The URL is public, because the flows under test sign nothing.
	token string
}

func main() {
	cfg, err := sdk.Load(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	lambda.Start(relay{bucket.NewClient(cfg).Objects(os.Getenv("BUCKET")), os.Getenv("TOKEN")}.handle)
}

func (r relay) handle(ctx context.Context, request events.LambdaFunctionURLRequest) (reply events.LambdaFunctionURLResponse, err error) {
	token, path, _ := strings.Cut(strings.TrimPrefix(request.RawPath, "/"), "/")
	if subtle.ConstantTimeCompare([]byte(token), []byte(r.token)) != 1 {
		return events.LambdaFunctionURLResponse{StatusCode: http.StatusForbidden}, nil
	}
	request.RawPath = "/" + path
	id := rand.Text()
	if err := r.objects.Put(ctx, "calls/"+id, func(w io.Writer) error { return json.NewEncoder(w).Encode(request) }); err != nil {
		return reply, err
	}
	for {
		time.Sleep(poll)
		object, err := r.objects.Open(ctx, "replies/"+id)
		if errors.Is(err, port.ErrNotFound) {
			continue
		}
		if err != nil {
			return reply, err
		}
		err = json.NewDecoder(object).Decode(&reply)
		return reply, errors.Join(err, object.Close())
	}
}
