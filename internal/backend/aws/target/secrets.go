package target

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/debatch/debatch/internal/backend/aws/sdk"
	"github.com/debatch/debatch/internal/connector/outbound"
)

// Secrets reads Secrets Manager.
type Secrets struct {
	client *secretsmanager.Client
}

// NewSecrets makes no request.
func NewSecrets(cfg aws.Config) *Secrets {
	return &Secrets{client: secretsmanager.NewFromConfig(cfg)}
}

// Lookup returns the current text of the secret with a name or an ARN.
// A secret that cannot be had is a *port.Failure.
func (s *Secrets) Lookup(ctx context.Context, name string) (string, error) {
	out, err := s.client.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &name},
		func(o *secretsmanager.Options) { o.Region = cmp.Or(regionOf(name), o.Region) })
	if err != nil {
		return "", sdk.Failure(ctx, "Secrets Manager", err)
	}
	if out.SecretString == nil {
		return "", &outbound.Failure{Cause: "the secret is binary", Detail: "store its value as text, and resume"}
	}
	return *out.SecretString, nil
}
