package aws

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/smithy-go"

	"github.com/debatch/debatch/internal/aws/sdk"
)

// unknownCredentials are the services' several names for a key that they do not accept.
var unknownCredentials = []string{
	"InvalidClientTokenId", "InvalidAccessKeyId", "UnrecognizedClientException", "SignatureDoesNotMatch", "InvalidSignatureException",
}

// ownersOperations are those of Attach.
var ownersOperations = []string{
	"GetBucketNotificationConfiguration", "PutBucketNotificationConfiguration", "GetBucketVersioning",
	"DescribeTable", "UpdateTable", "DescribeContinuousBackups", "UpdateContinuousBackups", "DescribeTimeToLive", "UpdateTimeToLive",
}

// advice is an error in a user's terms. The SDK's own account stays behind it.
type advice struct {
	text  string
	cause error
}

func (a *advice) Error() string { return a.text }
func (a *advice) Unwrap() error { return a.cause }

// Explain rewords an error from a stack's ports, if it is one that the user can mend.
// Any other, and nil, it returns as it is.
func Explain(err error) error {
	if _, explained := errors.AsType[*advice](err); err == nil || explained || errors.Is(err, context.Canceled) {
		return err
	}
	if text := adviceFor(err); text != "" {
		return &advice{text: text, cause: err}
	}
	return err
}

func adviceFor(err error) string {
	operation, fromAWS := errors.AsType[*smithy.OperationError](err)
	if !fromAWS {
		return ""
	}
	code := sdk.Code(err)
	_, identity, _ := strings.Cut(err.Error(), "get identity: ")
	request, unanswered := errors.AsType[*url.Error](err)
	switch {
	case sdk.Expired(err) || strings.Contains(identity, "SSO"):
		return "your AWS credentials have expired: renew them, such as with aws sso login, and try again"
	// The instance's metadata is the last place that the SDK looks in.
	case strings.Contains(identity, "no EC2 IMDS role found"):
		return "no AWS credentials were found: set AWS_PROFILE, or run aws configure or aws sso login"
	case sdk.Unsigned(err):
		return "your AWS profile gave no credentials: check it with aws sts get-caller-identity: " + identity
	case slices.Contains(unknownCredentials, code):
		return fmt.Sprintf("AWS does not accept your credentials (%s): check AWS_PROFILE, or AWS_ACCESS_KEY_ID and its secret", code)
	case strings.HasPrefix(code, "AccessDenied") && slices.Contains(ownersOperations, operation.Operation()):
		return "" // none of the stack's policies would help
	case strings.HasPrefix(code, "AccessDenied"):
		refusal, _ := errors.AsType[smithy.APIError](err)
		return fmt.Sprintf("access denied to %s %s: ask for the stack's UploaderPolicy, ViewerPolicy or OperatorPolicy, which its outputs name: %s",
			operation.Service(), operation.Operation(), refusal.ErrorMessage())
	case unanswered:
		return fmt.Sprintf("cannot reach %s: check your network, AWS_REGION and AWS_ENDPOINT_URL; for LocalStack, run make localstack: %v",
			operation.Service(), request.Err)
	}
	return ""
}
