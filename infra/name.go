package infra

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/aws-cdk-go/awscdk/v2/awsssm"
	"github.com/aws/jsii-runtime-go"
)

// uniqueName is <stack>-<account>-<start of the stack's id>. A stack that is deleted and made
// again gets another, so its empty table never meets the old uploads and delivers them twice.
// A change here replaces the bucket of every deployment.
func (d *deployment) uniqueName() *string {
	prefix := "debatch"
	if !*awscdk.Token_IsUnresolved(d.stackName) {
		prefix = strings.ToLower(*d.stackName)
	}
	guid := awscdk.Fn_Select(jsii.Number(2), awscdk.Fn_Split(jsii.String("/"), awscdk.Aws_STACK_ID(), nil))
	start := awscdk.Fn_Select(jsii.Number(0), awscdk.Fn_Split(jsii.String("-"), guid, nil))
	// A bucket's name has at most 63 characters.
	return new(fmt.Sprintf("%.41s-%s-%s", prefix, *awscdk.Aws_ACCOUNT_ID(), *start))
}

// addName keeps the unique name in a parameter. Policies refer to that, so that whoever approves
// them reads ${Debatch/Name.Value}, and not the expression.
func (d *deployment) addName() {
	d.name = *awsssm.NewCfnParameter(d.scope, jsii.String("Name"), &awsssm.CfnParameterProps{
		Type:        jsii.String("String"),
		Value:       d.uniqueName(),
		Description: jsii.String("The name that debatch gives its state machine and its bucket"),
	}).AttrValue()
}

func (d *deployment) bucketName() string { return cmp.Or(d.values.Bucket, d.name) }
func (d *deployment) bucketARN() string  { return d.at.S3ARN(d.bucketName()) }
func (d *deployment) machineARN() string { return d.at.ARN("states", "stateMachine:"+d.name) }
