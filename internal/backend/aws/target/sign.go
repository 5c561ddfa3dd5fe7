package target

import (
	"cmp"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"

	"github.com/debatch/debatch/internal/connector/outbound"
	"github.com/debatch/debatch/internal/flow"
)

// Signer signs requests to URLs with the engine's own credentials.
type Signer struct {
	cfg    aws.Config
	signer *v4.Signer
}

// NewSigner makes no request.
func NewSigner(cfg aws.Config) Signer { return Signer{cfg: cfg, signer: v4.NewSigner()} }

// Sign implements outbound.Env.Sign.
func (s Signer) Sign(request *http.Request, sha256 string, as flow.AWS) error {
	ctx := request.Context()
	credentials, err := s.cfg.Credentials.Retrieve(ctx)
	if err != nil {
		return cmp.Or[error](ctx.Err(), &outbound.Failure{Cause: "no AWS credentials", Detail: err.Error(), Temporary: true})
	}
	request.Header.Set("X-Amz-Content-Sha256", sha256)
	return s.signer.SignHTTP(ctx, credentials, request, sha256, as.Service, cmp.Or(as.Region, s.cfg.Region), time.Now(),
		func(o *v4.SignerOptions) { o.DisableURIPathEscaping = as.Service == "s3" })
}
