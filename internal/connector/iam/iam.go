// Package iam has the parts of a stack's policies.
package iam

import (
	"slices"
	"strings"
)

// Stack is where a stack is. Each field stands for something that only CloudFormation knows.
type Stack struct {
	Partition, Region, Account, StackID string
	// Bucket is the name of the stack's bucket, if it makes one.
	Bucket string
}

// ARN names a resource in the stack's own account and region.
func (s Stack) ARN(service, resource string) string {
	return s.ARNIn(service, s.Region, s.Account, resource)
}

// S3ARN names a bucket, or objects in it.
func (s Stack) S3ARN(path string) string { return s.ARNIn("s3", "", "", path) }

// ARNIn names a resource anywhere in the stack's partition.
func (s Stack) ARNIn(service, region, account, resource string) string {
	return strings.Join([]string{"arn", s.Partition, service, region, account, resource}, ":")
}

// Grant is one statement of a policy.
type Grant struct {
	Actions, Resources []string
	Conditions         map[string]any
	// Apart keeps an endpoint's grant from sharing a statement with those of its kind.
	Apart bool
}

// Allow is a grant on one resource.
func Allow(resource string, actions ...string) Grant {
	return Grant{Actions: actions, Resources: []string{resource}}
}

// Tidy drops the grants on nothing, and gives the others' resources a stable order.
func Tidy(grants ...Grant) (kept []Grant) {
	for _, g := range grants {
		if g.Resources != nil {
			g.Resources = slices.Compact(slices.Sorted(slices.Values(g.Resources)))
			kept = append(kept, g)
		}
	}
	return kept
}

// Literal keeps users' text from being read as a wildcard or a variable in a policy.
var Literal = strings.NewReplacer("*", "${*}", "?", "${?}", "$", "${$}").Replace
