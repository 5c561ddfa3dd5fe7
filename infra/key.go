package infra

import (
	"slices"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	"github.com/aws/jsii-runtime-go"

	"github.com/debatch/debatch/internal/connector/iam"
)

// logActions are what CloudWatch Logs asks of whoever writes to a group that has a key.
var logActions = []string{"kms:Encrypt", "kms:Decrypt", "kms:ReEncryptFrom", "kms:ReEncryptTo", "kms:GenerateDataKey", "kms:DescribeKey"}

// shareKey lets the services that act on their own behalf use the key. Only the key's policy
// can allow that, and an imported key's is out of reach.
func (d *deployment) shareKey() {
	if d.props.Key == nil {
		return
	}
	share := func(service string, g iam.Grant) bool {
		g.Resources = []string{"*"}
		statement := newStatement(g)
		statement.AddServicePrincipal(&service, nil)
		return *d.props.Key.AddToResourcePolicy(statement, jsii.Bool(true)).StatementAdded
	}
	logs := share("logs."+*awscdk.Aws_REGION()+".amazonaws.com", iam.Grant{
		Actions:    []string{"kms:Encrypt", "kms:Decrypt", "kms:ReEncrypt*", "kms:GenerateDataKey*", "kms:DescribeKey"},
		Conditions: map[string]any{"ArnLike": map[string]any{"kms:EncryptionContext:aws:logs:arn": d.at.ARN("logs", "log-group:*")}},
	})
	alarms := share("cloudwatch.amazonaws.com", iam.Grant{
		Actions:    []string{"kms:Decrypt", "kms:GenerateDataKey*"},
		Conditions: fromThisAccount(),
	})
	if !logs || !alarms {
		awscdk.Annotations_Of(d.scope).AddWarningV2(jsii.String("debatch:importedKey"), jsii.String(
			"The key's policy must let CloudWatch Logs and CloudWatch use it, or the deployment fails and alarms reach nobody: see "+
				docsURL+"deploy.md#your-own-kms-key"), nil)
	}
}

// withKey adds the use of the key that goes with some grants: only through the services that
// hold the data, and for encrypting only if they write.
func (d *deployment) withKey(grants []iam.Grant) []iam.Grant {
	if d.props.Key == nil {
		return grants
	}
	actions := []string{"kms:Decrypt"}
	if allows(grants, "s3:PutObject") || allows(grants, "sqs:SendMessage") {
		actions = append(actions, "kms:GenerateDataKey")
	}
	if allows(grants, "dynamodb:GetItem") {
		grants = append(grants, d.keyGrant(actions, "dynamodb", "s3", "secretsmanager", "sqs"))
	}
	if allows(grants, "logs:PutLogEvents") {
		grants = append(grants, d.keyGrant(logActions, "logs"))
	}
	return grants
}

func allows(grants []iam.Grant, action string) bool {
	return slices.ContainsFunc(grants, func(g iam.Grant) bool { return slices.Contains(g.Actions, action) })
}

func (d *deployment) keyGrant(actions []string, services ...string) iam.Grant {
	var via []string
	for _, service := range services {
		via = append(via, service+"."+d.at.Region+".amazonaws.com")
	}
	return iam.Grant{
		Actions:    actions,
		Resources:  []string{*d.props.Key.KeyArn()},
		Conditions: map[string]any{"StringEquals": map[string]any{"kms:ViaService": via}},
	}
}

func fromThisAccount() map[string]any {
	return map[string]any{"StringEquals": map[string]any{"aws:SourceAccount": awscdk.Aws_ACCOUNT_ID()}}
}
