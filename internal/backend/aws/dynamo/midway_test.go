package dynamo_test

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/aws/sdk/sdktest"
	"github.com/debatch/debatch/internal/backend/aws/dynamo"
	"github.com/debatch/debatch/internal/backend/memory"
	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/testkit/enginetest"
	"github.com/debatch/debatch/internal/testkit/midway"
)

const root = "../../../.."

func TestTableIsFinishedAsItsReleaseWould(t *testing.T) {
	midway.Each(t, root, midway.Plain, finishInMemory)
}

func TestXMLEngineTableIsFinishedAsItsReleaseWould(t *testing.T) {
	midway.Each(t, root, midway.WithXMLEngine, finishInMemory)
}

// finishInMemory reads the items through the SDK and this package, and then does the work in memory.
// The LocalStack tests do all of it through the adapters.
func finishInMemory(t *testing.T, receiver *midway.Receiver) {
	objects, inbox := memory.NewObjects(), memory.NewInbox()
	put := func(o midway.Object) {
		if strings.HasPrefix(o.Key, "inbox/") {
			inbox.Add(receiver.UploadOf(o), o.Body)
			return
		}
		enginetest.Check(t, objects.Put(t.Context(), o.Key, func(w io.Writer) error {
			_, err := w.Write(o.Body)
			return err
		}))
	}
	for _, object := range receiver.Objects() {
		put(object)
	}
	stack := receiver.Stack(midway.Storage{Table: decoded(t, receiver.Items()), Objects: objects, Inbox: inbox, Put: put})
	receiver.Expect(receiver.Finish(stack), "stack/calls.jsonl")
}

type storedKey struct{ PK, SK struct{ S string } }

// decoded copies DynamoDB's items into memory, each at its own version.
func decoded(t *testing.T, items []json.RawMessage) port.Table {
	stored := map[storedKey]json.RawMessage{}
	for _, item := range items {
		var key storedKey
		enginetest.Check(t, json.Unmarshal(item, &key))
		stored[key] = item
	}
	source := dynamo.New(sdktest.Config(t, func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Key storedKey }
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			t.Error(err)
		}
		if err := json.NewEncoder(w).Encode(map[string]any{"Item": stored[request.Key]}); err != nil {
			t.Error(err)
		}
	}), "midway")

	table := memory.NewTable()
	for key := range stored {
		got, err := source.Get(t.Context(), port.Key{Partition: key.PK.S, Sort: key.SK.S})
		enginetest.Check(t, err)
		for version := range got[0].Version {
			write := port.Write{Item: got[0]}
			write.Version = version
			enginetest.Check(t, table.Write(t.Context(), write))
		}
	}
	return table
}
