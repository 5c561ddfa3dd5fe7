package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	dynamotypes "github.com/aws/aws-sdk-go-v2/service/dynamodb/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/debatch/debatch/internal/aws/sdk"
)

const (
	poll     = 2 * time.Second
	patience = 20 * time.Minute
)

// removeStack deletes the stack last. Only it knows the names of its table and bucket, so a
// removal that is cut short can be run again.
func removeStack(ctx context.Context, cfg aws.Config, name string) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	client := cloudformation.NewFromConfig(cfg)
	if status, err := settle(ctx, client, name); status == "" || err != nil {
		return err
	}
	resources, err := client.DescribeStackResources(ctx, &cloudformation.DescribeStackResourcesInput{StackName: &name})
	if err != nil {
		return err
	}
	// The table goes first, since without it the functions write nothing more to the bucket.
	for _, kind := range []struct {
		name   string
		remove func(context.Context, aws.Config, *string) error
	}{{"AWS::DynamoDB::Table", removeTable}, {"AWS::S3::Bucket", removeBucket}} {
		for _, resource := range resources.StackResources {
			if *resource.ResourceType != kind.name || aws.ToString(resource.PhysicalResourceId) == "" {
				continue
			}
			err := kind.remove(ctx, cfg, resource.PhysicalResourceId)
			if code := sdk.Code(err); err != nil && code != "ResourceNotFoundException" && code != "NoSuchBucket" {
				return fmt.Errorf("remove %s: %w", *resource.PhysicalResourceId, err)
			}
			log.Println("Removed", kind.name, *resource.PhysicalResourceId)
		}
	}
	if _, err := client.DeleteStack(ctx, &cloudformation.DeleteStackInput{StackName: &name}); err != nil {
		return err
	}
	waiter := cloudformation.NewStackDeleteCompleteWaiter(client, func(o *cloudformation.StackDeleteCompleteWaiterOptions) {
		o.MinDelay, o.MaxDelay = poll, poll
	})
	if err := waiter.Wait(ctx, &cloudformation.DescribeStacksInput{StackName: &name}, patience); err != nil {
		return fmt.Errorf("remove stack %s: %w", name, err)
	}
	log.Println("Removed stack", name)
	return nil
}

// settle waits for a deploy that was interrupted, which may still be making resources.
// It reports no status if there is no such stack.
func settle(ctx context.Context, client *cloudformation.Client, name string) (status string, err error) {
	for ; ; time.Sleep(poll) {
		out, err := client.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &name})
		if sdk.Code(err) == "ValidationError" {
			return "", nil
		}
		if err != nil {
			return "", err
		}
		if status = string(out.Stacks[0].StackStatus); status != "CREATE_IN_PROGRESS" && status != "ROLLBACK_IN_PROGRESS" {
			return status, nil
		}
	}
}

func removeTable(ctx context.Context, cfg aws.Config, name *string) error {
	client := dynamodb.NewFromConfig(cfg)
	table, err := client.DescribeTable(ctx, &dynamodb.DescribeTableInput{TableName: name})
	if err != nil {
		return err
	}
	// With this on, deleting the table would leave a backup for 35 days.
	_, err = client.UpdateContinuousBackups(ctx, &dynamodb.UpdateContinuousBackupsInput{
		TableName: name, PointInTimeRecoverySpecification: &dynamotypes.PointInTimeRecoverySpecification{PointInTimeRecoveryEnabled: new(false)},
	})
	if err == nil && aws.ToBool(table.Table.DeletionProtectionEnabled) {
		_, err = client.UpdateTable(ctx, &dynamodb.UpdateTableInput{TableName: name, DeletionProtectionEnabled: new(false)})
	}
	if err == nil {
		err = dynamodb.NewTableExistsWaiter(client).Wait(ctx, &dynamodb.DescribeTableInput{TableName: name}, patience)
	}
	if err == nil {
		_, err = client.DeleteTable(ctx, &dynamodb.DeleteTableInput{TableName: name})
	}
	return err
}

func removeBucket(ctx context.Context, cfg aws.Config, name *string) error {
	client := s3.NewFromConfig(cfg, func(o *s3.Options) { o.UsePathStyle = cfg.BaseEndpoint != nil })
	for {
		page, err := client.ListObjectVersions(ctx, &s3.ListObjectVersionsInput{Bucket: name})
		if err != nil {
			return err
		}
		var objects []s3types.ObjectIdentifier
		for _, version := range page.Versions {
			objects = append(objects, s3types.ObjectIdentifier{Key: version.Key, VersionId: version.VersionId})
		}
		for _, marker := range page.DeleteMarkers {
			objects = append(objects, s3types.ObjectIdentifier{Key: marker.Key, VersionId: marker.VersionId})
		}
		if len(objects) == 0 {
			_, err := client.DeleteBucket(ctx, &s3.DeleteBucketInput{Bucket: name})
			if sdk.Code(err) == "BucketNotEmpty" {
				continue // a function that was still running has written to it
			}
			return err
		}
		out, err := client.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: name, Delete: &s3types.Delete{Objects: objects}})
		if err != nil {
			return err
		}
		if len(out.Errors) > 0 {
			return errors.New(aws.ToString(out.Errors[0].Key) + ": " + aws.ToString(out.Errors[0].Message))
		}
	}
}
