package sdk

import (
	"encoding/json"
	"strings"
)

// SQS refuses these two characters, and they are the only such that JSON leaves unescaped.
var queueEscapes = strings.NewReplacer("\ufffe", `\ufffe`, "\uffff", `\uffff`)

// QueueJSON encodes a value so that SQS takes it, whatever users' text it holds.
func QueueJSON(value any) (string, error) {
	encoded, err := json.Marshal(value)
	return ForQueue(encoded), err
}

// ForQueue does the same for JSON that is already encoded.
func ForQueue(encoded []byte) string { return queueEscapes.Replace(string(encoded)) }
