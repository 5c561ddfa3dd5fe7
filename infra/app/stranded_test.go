package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"

	"github.com/debatch/debatch/infra"
	"github.com/debatch/debatch/internal/aws/sdk/sdktest"
)

func TestWarnOfStrandedWork_AsksTheDeployedStack(t *testing.T) {
	sdktest.Serve(t, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<DescribeStacksResponse><DescribeStacksResult><Stacks><member><Outputs>")
		for _, key := range []string{"Flows", "Bucket", "Table", "Queue", "StateMachine", "AdoptedTable"} {
			fmt.Fprintf(w, "<member><OutputKey>%s</OutputKey><OutputValue>production-orders</OutputValue></member>", key)
		}
		fmt.Fprint(w, "</Outputs></member></Stacks></DescribeStacksResult></DescribeStacksResponse>")
	})
	for account, warns := range map[string]bool{"111111111111": true, "": false} {
		t.Setenv("CDK_DEFAULT_ACCOUNT", account)
		stack := awscdk.NewStack(awscdk.NewApp(&awscdk.AppProps{Outdir: new(t.TempDir())}), jsii.String("Orders"), nil)
		if err := warnOfStrandedWork(stack, &infra.Props{}); err != nil {
			t.Fatal(err)
		}
		said, err := json.Marshal(stack.Node().Metadata())
		if err != nil || strings.Contains(string(said), "a new, empty one") != warns {
			t.Errorf("with account %q, the stack has %s (%v)", account, said, err)
		}
	}
}
