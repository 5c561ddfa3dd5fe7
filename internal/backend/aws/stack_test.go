package aws

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/aws/sdk/sdktest"
)

func describing(status string, outputs ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "<DescribeStacksResponse><DescribeStacksResult><Stacks><member><StackName>Orders</StackName><StackStatus>%s</StackStatus><Outputs>", status)
		for _, output := range outputs {
			key, value, _ := strings.Cut(output, "=")
			fmt.Fprintf(w, "<member><OutputKey>%s</OutputKey><OutputValue>%s</OutputValue></member>", key, value)
		}
		fmt.Fprint(w, "</Outputs></member></Stacks></DescribeStacksResult></DescribeStacksResponse>")
	}
}

func refusing(status int, code string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "<ErrorResponse><Error><Code>"+code+"</Code><Message>no</Message></Error></ErrorResponse>", status)
	}
}

func TestConnect_ReadsTheOutputs(t *testing.T) {
	sdktest.Serve(t, describing("UPDATE_IN_PROGRESS", "Flows=a,b", "Bucket=files", "Table=t", "Queue=q", "StateMachine=m", "Outbox=s3://files/outbox/"))
	stack, err := Connect(t.Context(), "Orders")
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(stack.Flows, []string{"a", "b"}) || stack.Outputs["Outbox"] != "s3://files/outbox/" || stack.Ports.Objects.Address("x") != "s3://files/x" {
		t.Errorf("got %+v", stack)
	}
	if _, err := stack.Upload(t.Context(), "c", "orders.xml", nil); !strings.Contains(fmt.Sprint(err), `no flow "c": choose one of a, b`) {
		t.Errorf("an unknown flow gave %v", err)
	}
}

func TestConnect_SaysWhatToDoNext(t *testing.T) {
	for _, c := range []struct {
		name   string
		env    map[string]string
		answer http.HandlerFunc
		want   string
	}{
		{name: "no credentials", env: map[string]string{"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}, want: "no AWS credentials were found: set AWS_PROFILE"},
		{name: "no region", env: map[string]string{"AWS_REGION": ""}, want: "set AWS_REGION"},
		{name: "no such profile", env: map[string]string{"AWS_PROFILE": "absent"}, want: "check AWS_PROFILE"},
		{name: "expired credentials", answer: refusing(403, "ExpiredToken"), want: "have expired: renew them"},
		{name: "wrong credentials", answer: refusing(403, "InvalidClientTokenId"), want: "does not accept your credentials"},
		{name: "access denied", answer: refusing(403, "AccessDenied"), want: "access denied to CloudFormation DescribeStacks: ask for"},
		{name: "no such stack", answer: refusing(400, "ValidationError"), want: `no stack "Orders" in us-east-1: deploy it`},
		{name: "another kind of stack", answer: describing("CREATE_COMPLETE", "Bucket=b"), want: "not a debatch stack"},
		{name: "a stack still being made", answer: describing("CREATE_IN_PROGRESS"), want: "let cdk deploy finish"},
		{name: "nothing answers", answer: func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, want: "cannot reach CloudFormation: check"},
	} {
		t.Run(c.name, func(t *testing.T) {
			sdktest.Serve(t, c.answer)
			for name, value := range c.env {
				t.Setenv(name, value)
			}
			if _, err := Connect(t.Context(), "Orders"); !strings.Contains(fmt.Sprint(err), c.want) {
				t.Errorf("got %q, want %q", err, c.want)
			}
		})
	}
}
