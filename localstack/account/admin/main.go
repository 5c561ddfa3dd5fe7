// Command admin is scripts/test-aws's access to the caller's account.
//
//	admin identity           prints the account, the region and the caller
//	admin remove STACK...    deletes test stacks, with the tables and buckets that they retain
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/debatch/debatch/internal/aws/sdk"
	backend "github.com/debatch/debatch/internal/backend/aws"
)

func main() {
	log.SetFlags(0)
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(backend.Explain(err))
	}
}

func run(ctx context.Context, args []string) error {
	cfg, err := sdk.Load(ctx)
	if err != nil {
		return err
	}
	switch {
	case len(args) == 1 && args[0] == "identity":
		caller, err := sts.NewFromConfig(cfg).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
		if err == nil {
			fmt.Println(*caller.Account, cfg.Region, *caller.Arn)
		}
		return err
	case len(args) > 1 && args[0] == "remove":
		var failures []error
		for _, stack := range args[1:] {
			if !strings.HasPrefix(stack, "debatch-test-") {
				return fmt.Errorf("%s is not a stack of make test-aws, whose names start with debatch-test-", stack)
			}
			failures = append(failures, removeStack(ctx, cfg, stack))
		}
		return errors.Join(failures...)
	default:
		return errors.New("usage: admin identity, or admin remove STACK")
	}
}
