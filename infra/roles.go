package infra

import (
	"github.com/aws/aws-cdk-go/awscdk/v2/awsiam"
	"github.com/aws/aws-cdk-go/awscdk/v2/awslogs"
	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"

	"github.com/debatch/debatch/internal/connector/iam"
)

func newStatement(g iam.Grant) awsiam.PolicyStatement {
	props := &awsiam.PolicyStatementProps{Actions: jsii.Strings(g.Actions...), Resources: jsii.Strings(g.Resources...)}
	if g.Conditions != nil {
		props.Conditions = &g.Conditions
	}
	return awsiam.NewPolicyStatement(props)
}

func document(grants ...iam.Grant) awsiam.PolicyDocument {
	var statements []awsiam.PolicyStatement
	for _, g := range grants {
		statements = append(statements, newStatement(g))
	}
	return awsiam.NewPolicyDocument(&awsiam.PolicyDocumentProps{Statements: &statements})
}

var objectsInAFolder = finding{
	ID:      "AwsSolutions-IAM5",
	Reason:  "Objects are named as files arrive, so each grant covers one folder of one bucket.",
	Pattern: `/^Resource::arn:.+:s3:::.+\/\*$/`,
}

func (d *deployment) addFunctionRole(scope constructs.Construct, name string, logs awslogs.LogGroup) awsiam.IRole {
	grants := append(d.grantsOf(name), iam.Allow(*logs.LogGroupArn(), "logs:CreateLogStream", "logs:PutLogEvents"))
	if xml := d.xmlFor(name); xml != nil {
		grants = append(grants, iam.Allow(*xml.FunctionArn(), "lambda:InvokeFunction"))
	}
	findings := []finding{objectsInAFolder}
	if d.props.Vpc != nil {
		grants = append(grants, iam.Allow("*",
			"ec2:CreateNetworkInterface", "ec2:DeleteNetworkInterface", "ec2:DescribeNetworkInterfaces",
			"ec2:DescribeSubnets", "ec2:AssignPrivateIpAddresses", "ec2:UnassignPrivateIpAddresses"))
		findings = append(findings, finding{
			ID:      "AwsSolutions-IAM5",
			Reason:  "Lambda requires its network interface actions on every resource.",
			Pattern: `/^Resource::\*$/`,
		})
	}
	role := awsiam.NewRole(scope, jsii.String("Role"), &awsiam.RoleProps{
		AssumedBy:      awsiam.NewServicePrincipal(jsii.String("lambda.amazonaws.com"), nil),
		InlinePolicies: &map[string]awsiam.PolicyDocument{"debatch": document(d.withKey(grants)...)},
	})
	suppress(role, findings...)
	return role
}

func (d *deployment) addManagedPolicy(name, description string) awsiam.IManagedPolicy {
	policy := awsiam.NewManagedPolicy(d.scope, title(name), &awsiam.ManagedPolicyProps{
		Description: &description,
		Document:    document(d.withKey(d.grantsOf(name))...),
	})
	suppress(policy, objectsInAFolder)
	return policy
}
