package sqs

import "testing"

func TestQueueRegion(t *testing.T) {
	for url, want := range map[string]string{
		"https://sqs.eu-north-1.amazonaws.com/123456789012/us-east-1.fifo":    "eu-north-1",
		"https://sqs.cn-north-1.amazonaws.com.cn/123456789012/q":              "cn-north-1",
		"https://us-gov-west-1.queue.amazonaws.com/123456789012/q":            "us-gov-west-1",
		"https://vpce-0a-b1.sqs.ap-south-2.vpce.amazonaws.com/123456789012/q": "ap-south-2",
		"http://localhost:4566/queue/eu-west-3/000000000000/q":                "eu-west-3",
		"http://localhost:4566/000000000000/my-orders-1.fifo":                 "",
	} {
		if got := queueRegion(url); got != want {
			t.Errorf("%s is in %q, want %q", url, got, want)
		}
	}
}
