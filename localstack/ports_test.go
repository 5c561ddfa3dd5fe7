//go:build localstack

package localstack_test

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	dynamotypes "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	lambdatypes "github.com/aws/aws-sdk-go-v2/service/lambda/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	sqstypes "github.com/aws/aws-sdk-go-v2/service/sqs/types"

	backend "github.com/debatch/debatch/internal/backend/aws"
	"github.com/debatch/debatch/internal/backend/aws/bucket"
	"github.com/debatch/debatch/internal/backend/aws/work"
	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/testkit/porttest"
)

// adapters are the AWS ports over resources of a test's own, with no stack deployed.
type adapters struct {
	port.Ports
	t     *testing.T
	cfg   aws.Config
	names backend.Resources
	s3    *s3.Client
	sqs   *sqs.Client
}

const adaptersRole = "arn:aws:iam::000000000000:role/ports"

func newAdapters(t *testing.T) *adapters {
	t.Helper()
	ctx, name := t.Context(), "ports-"+strings.ToLower(rand.Text())
	a := &adapters{t: t, cfg: localConfig(t), names: backend.Resources{Table: name, Bucket: name}}
	a.s3 = newS3(a.cfg)
	a.sqs = sqs.NewFromConfig(a.cfg)

	a.createTable()
	a.ok(a.s3.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: &name}))
	a.ok(a.s3.PutBucketVersioning(ctx, &s3.PutBucketVersioningInput{
		Bucket: &name, VersioningConfiguration: &s3types.VersioningConfiguration{Status: s3types.BucketVersioningStatusEnabled},
	}))
	queue, err := a.sqs.CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: new(name + ".fifo"), Attributes: map[string]string{"FifoQueue": "true"}})
	a.check(err)
	machine, err := sfn.NewFromConfig(a.cfg).CreateStateMachine(ctx, &sfn.CreateStateMachineInput{
		Name: &name, RoleArn: new(adaptersRole), Definition: new(`{"StartAt": "Done", "States": {"Done": {"Type": "Succeed"}}}`),
	})
	a.check(err)
	a.names.Queue, a.names.StateMachine = *queue.QueueUrl, *machine.StateMachineArn
	a.Ports = backend.Ports(a.cfg, a.names)
	return a
}

func (a *adapters) check(err error) {
	a.t.Helper()
	must(a.t, err)
}

func (a *adapters) ok(_ any, err error) {
	a.t.Helper()
	a.check(err)
}

// in returns the same adapters for a subtest.
func (a adapters) in(t *testing.T) *adapters {
	a.t = t
	return &a
}

func (a *adapters) createTable() {
	keys := func(partition, sort string) []dynamotypes.KeySchemaElement {
		return []dynamotypes.KeySchemaElement{{AttributeName: &partition, KeyType: "HASH"}, {AttributeName: &sort, KeyType: "RANGE"}}
	}
	input := &dynamodb.CreateTableInput{
		TableName: &a.names.Table, BillingMode: dynamotypes.BillingModePayPerRequest, KeySchema: keys("pk", "sk"),
		GlobalSecondaryIndexes: []dynamotypes.GlobalSecondaryIndex{{
			IndexName: new("lanes"), KeySchema: keys("lane", "at"), Projection: &dynamotypes.Projection{ProjectionType: "KEYS_ONLY"},
		}},
	}
	for name, kind := range map[string]dynamotypes.ScalarAttributeType{"pk": "S", "sk": "S", "lane": "S", "at": "N"} {
		input.AttributeDefinitions = append(input.AttributeDefinitions, dynamotypes.AttributeDefinition{AttributeName: &name, AttributeType: kind})
	}
	a.ok(dynamodb.NewFromConfig(a.cfg).CreateTable(a.t.Context(), input))
}

// put writes an object as a user's own tool would, and returns its version.
func (a *adapters) put(key, content string) string {
	a.t.Helper()
	out, err := a.s3.PutObject(a.t.Context(), &s3.PutObjectInput{Bucket: &a.names.Bucket, Key: &key, Body: strings.NewReader(content)})
	a.check(err)
	return *out.VersionId
}

func (a *adapters) read(key string) string {
	a.t.Helper()
	out, err := a.s3.GetObject(a.t.Context(), &s3.GetObjectInput{Bucket: &a.names.Bucket, Key: &key})
	a.check(err)
	defer out.Body.Close()
	content, err := io.ReadAll(out.Body)
	a.check(err)
	return string(content)
}

func (a *adapters) receive(waitSeconds int32) []sqstypes.Message {
	a.t.Helper()
	out, err := a.sqs.ReceiveMessage(a.t.Context(), &sqs.ReceiveMessageInput{
		QueueUrl: &a.names.Queue, MaxNumberOfMessages: 10, WaitTimeSeconds: waitSeconds, VisibilityTimeout: 600,
		MessageSystemAttributeNames: []sqstypes.MessageSystemAttributeName{"All"},
	})
	a.check(err)
	return out.Messages
}

// call stores a document and addresses it to an endpoint.
func (a *adapters) call(to flow.Endpoint, document string) outbound.Call {
	a.t.Helper()
	name := "documents/a+b %41/" + rand.Text()
	a.put(name, document)
	return outbound.Call{
		Flow: &flow.Flow{Name: "orders", Timeout: time.Minute}, Endpoint: to, Group: "convoy-1", Folder: "A/1", File: "1.xml",
		Facts: outbound.Facts{IdempotencyKey: "once", Flow: "orders", Key: "A/1", Sequence: 1},
		Body: outbound.Body{
			Open:    func(ctx context.Context) (io.ReadCloser, error) { return a.Objects.Open(ctx, name) },
			Address: a.Objects.Address(name), Size: int64(len(document)), ContentType: "application/xml",
			SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(document))),
		},
	}
}

func (a *adapters) wantRefused(call outbound.Call, cause string) {
	a.t.Helper()
	_, err := a.Endpoints.Call(a.t.Context(), call)
	if failure, ok := errors.AsType[*outbound.Failure](err); !ok || failure.Temporary || !strings.Contains(failure.Cause, cause) {
		a.t.Errorf("got %#v, want a lasting failure caused by %q", err, cause)
	}
}

func TestPorts_Table(t *testing.T) {
	t.Parallel()
	a := newAdapters(t)
	porttest.Table(t, func(*testing.T) port.Table { return a.Table })
}

func TestPorts_Objects(t *testing.T) {
	t.Parallel()
	a := newAdapters(t)
	porttest.Objects(t, func(*testing.T) port.Objects { return a.Objects })
}

func TestPorts_Inbox(t *testing.T) {
	t.Parallel()
	shared := newAdapters(t)
	porttest.Inbox(t, func(t *testing.T) porttest.InboxFixture {
		a := shared.in(t)
		return porttest.InboxFixture{
			Inbox: a.Inbox,
			Add: func(flow, name string, content []byte) port.Upload {
				path := filepath.Join(t.TempDir(), name)
				a.check(os.WriteFile(path, content, 0o600))
				var sent int64
				upload, err := bucket.NewClient(a.cfg).Inbox(a.names.Bucket).Upload(t.Context(), flow, path, func(n int64) { sent = n })
				if err != nil || sent != upload.Size {
					t.Fatalf("progress ended at %d of %d: %v", sent, upload.Size, err)
				}
				return upload
			},
			Delete: func(upload port.Upload) {
				at, err := bucket.Parse(upload.Address)
				a.check(err)
				a.ok(a.s3.DeleteObject(t.Context(), &s3.DeleteObjectInput{Bucket: &at.Bucket, Key: &at.Key, VersionId: &upload.Version}))
			},
		}
	})
}

func TestPorts_InboxListsStraysAndPages(t *testing.T) {
	t.Parallel()
	a := newAdapters(t)
	var want, got []string
	add := func(key, flow string) {
		want = append(want, fmt.Sprintf("%s s3://%s/%s %s", flow, a.names.Bucket, key, a.put(key, "x")))
	}
	for _, key := range []string{"a.xml", "a.xml", "Inbox/orders/a.xml", "inbox.xml", "inbox/a.xml", "inbox0", "my files+/b/%41.xml", "work", "z.xml"} {
		add(key, "")
	}
	for i := range 1100 {
		add(fmt.Sprintf("inbox/orders/a b+%%%d.xml", i/7), "orders")
	}
	for _, key := range []string{"documents/a", "outbox/orders/a", "work/a", "inbox/orders/"} {
		a.put(key, "")
	}

	pages := 0
	for cursor := ""; pages == 0 || cursor != ""; pages++ {
		uploads, next, err := a.Inbox.List(t.Context(), "", cursor)
		a.check(err)
		for _, upload := range uploads {
			got = append(got, upload.Flow+" "+upload.Address+" "+upload.Version)
		}
		cursor = next
	}
	slices.Sort(want)
	slices.Sort(got)
	if !slices.Equal(got, want) || pages < 2 {
		t.Errorf("listed %d uploads in %d pages, want %d; the first are %q", len(got), pages, len(want), got[:min(len(got), 12)])
	}
}

func TestPorts_QueueKeepsLikeEntriesAndTakesOneBack(t *testing.T) {
	t.Parallel()
	a, entry := newAdapters(t), port.Entry{Group: "g", Flow: "orders", Key: "é \uffff"}
	a.check(a.Queue.Send(t.Context(), slices.Repeat([]port.Entry{entry}, 12)...))
	for _, message := range a.receive(10) {
		a.check(work.NewQueue(a.cfg, a.names.Queue).HandBack(t.Context(), *message.ReceiptHandle, 0))
	}
	for received := 0; received < 12; {
		messages := a.receive(10)
		if len(messages) == 0 {
			t.Fatalf("received %d of 12", received)
		}
		for _, message := range messages {
			var got port.Entry
			if err := json.Unmarshal([]byte(*message.Body), &got); err != nil || got != entry || message.Attributes["MessageGroupId"] != "g" {
				t.Errorf("received %s with %v", *message.Body, message.Attributes)
			}
			a.ok(a.sqs.DeleteMessage(t.Context(), &sqs.DeleteMessageInput{QueueUrl: &a.names.Queue, ReceiptHandle: message.ReceiptHandle}))
			received++
		}
	}
}

func TestPorts_WorkflowStartsTheSameJobTwice(t *testing.T) {
	t.Parallel()
	a, job := newAdapters(t), port.Job{Next: port.Shard, Batch: "b1"}
	a.check(errors.Join(a.Workflow.Start(t.Context(), job), a.Workflow.Start(t.Context(), job)))
	out, err := sfn.NewFromConfig(a.cfg).ListExecutions(t.Context(), &sfn.ListExecutionsInput{StateMachineArn: &a.names.StateMachine})
	if err != nil || len(out.Executions) != 2 || !strings.HasPrefix(*out.Executions[0].Name, "b1-shard-") {
		t.Errorf("got %+v, %v", out, err)
	}
}

func TestPorts_BucketEndpointNeverOverwrites(t *testing.T) {
	t.Parallel()
	shared := newAdapters(t)
	prefix := func(name string) flow.Endpoint {
		return flow.Endpoint{Scheme: flow.S3, Target: shared.names.Bucket + name}
	}
	for _, c := range []struct {
		name, key string
		to        flow.Endpoint
		size      int
		local     bool
		existing  bool
	}{
		{name: "the outbox", to: flow.Endpoint{Scheme: flow.Outbox}, size: 10, key: "outbox/orders/A%2F1/1.xml"},
		{name: "a bucket's root", to: prefix(""), size: 10, key: "A%2F1/1.xml"},
		{name: "a local file", to: prefix("/small/"), size: 10, local: true, key: "small/A%2F1/1.xml"},
		{name: "a local file in parts", to: prefix("/big"), size: 17 << 20, local: true, key: "big/A%2F1/1.xml"},
		{name: "a copy in parts", to: prefix("/huge"), size: 257 << 20, key: "huge/A%2F1/1.xml"},
		{name: "the same content from another tool", to: prefix("/old"), size: 10, existing: true, key: "old/A%2F1/1.xml"},
	} {
		t.Run(c.name, func(t *testing.T) {
			a, document := shared.in(t), strings.Repeat("0123456", c.size/7)
			call := a.call(c.to, document)
			if c.local {
				call.Body.Address = "/data/documents/1"
			}
			if c.existing {
				a.put(c.key, document)
			}
			for _, repeat := range []bool{c.existing, true} {
				if reply, err := a.Endpoints.Call(t.Context(), call); err != nil || (reply.Status == outbound.AlreadyStored) != repeat {
					t.Fatalf("got %q, %v", reply, err)
				}
			}
			call.Body.SHA256 = strings.Repeat("0", 64)
			a.wantRefused(call, "other content")
			if a.read(c.key) != document {
				t.Error("the object is not the document")
			}
		})
	}
	shared.wantRefused(shared.call(prefix("-absent"), "x"), "NoSuchBucket")
}

func TestPorts_QueueEndpointSendsOnceToTheConvoysGroup(t *testing.T) {
	t.Parallel()
	a := newAdapters(t)
	call := a.call(flow.Endpoint{Scheme: "sqs", Target: a.names.Queue}, "<a/>")
	a.ok(a.Endpoints.Call(t.Context(), call))
	a.ok(a.Endpoints.Call(t.Context(), call))
	messages := a.receive(10)
	if len(messages) != 1 || messages[0].Attributes["MessageGroupId"] != "convoy-1" || !strings.Contains(*messages[0].Body, call.Body.Address) {
		t.Errorf("received %+v", messages)
	}
	call.Endpoint.Target = strings.Replace(a.names.Queue, ".fifo", "-absent", 1)
	a.wantRefused(call, "Queue")
}

func TestPorts_HeadersComeFromSecretsManager(t *testing.T) {
	t.Parallel()
	a := newAdapters(t)
	a.ok(secretsmanager.NewFromConfig(a.cfg).CreateSecret(t.Context(), &secretsmanager.CreateSecretInput{Name: &a.names.Table, SecretString: new("Bearer 42")}))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer 42" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	call := a.call(flow.Endpoint{Scheme: flow.HTTP, Target: server.URL}, "<a/>")
	call.Flow.Headers = map[string]string{"Authorization": "secret:" + a.names.Table}
	a.ok(a.Endpoints.Call(t.Context(), call))
	call.Flow.Headers["Authorization"] = "secret:absent"
	a.wantRefused(call, "absent")
}

func (a *adapters) createStep() {
	folder := a.t.TempDir()
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-o", filepath.Join(folder, "bootstrap"), "./account/step")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		a.t.Fatalf("%v: %s", err, output)
	}
	var bundle bytes.Buffer
	archive := zip.NewWriter(&bundle)
	a.check(errors.Join(archive.AddFS(os.DirFS(folder)), archive.Close()))

	client := lambda.NewFromConfig(a.cfg)
	a.ok(client.CreateFunction(a.t.Context(), &lambda.CreateFunctionInput{
		FunctionName: &a.names.Table, Role: new(adaptersRole), Handler: new("bootstrap"),
		Runtime: lambdatypes.RuntimeProvidedal2023, Code: &lambdatypes.FunctionCode{ZipFile: bundle.Bytes()},
	}))
	a.check(lambda.NewFunctionActiveV2Waiter(client).Wait(a.t.Context(), &lambda.GetFunctionInput{FunctionName: &a.names.Table}, time.Minute))
}

func TestPorts_FunctionEndpointMapsOrFails(t *testing.T) {
	t.Parallel()
	a := newAdapters(t)
	a.createStep()
	var mapped bytes.Buffer
	call := a.call(flow.Endpoint{Scheme: flow.Lambda, Target: a.names.Table}, "<a/>")
	call.Reply = func(_ string, r io.Reader) error {
		_, err := mapped.ReadFrom(r)
		return err
	}
	if _, err := a.Endpoints.Call(t.Context(), call); err != nil || mapped.String() != "<a/>" {
		t.Errorf("got %q, %v", &mapped, err)
	}
	call.Facts.Key = "zero"
	a.wantRefused(call, "errorString: division by zero")
	call.Endpoint.Target = "absent"
	a.wantRefused(call, "ResourceNotFoundException")
}
