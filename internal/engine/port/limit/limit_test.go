package limit_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/debatch/debatch/internal/engine/port"
	"github.com/debatch/debatch/internal/engine/port/limit"
)

// writes makes n writes, each of an item that has size bytes with its key.
func writes(n, size int) (all []port.Write) {
	for i := range n {
		all = append(all, port.Write{Item: port.Item{Key: port.Key{Partition: "p", Sort: fmt.Sprintf("%03d", i)}, Data: make([]byte, size-4)}})
	}
	return all
}

func TestLimits_AreThoseOfAWS(t *testing.T) {
	key := func(partition, sort string) error { return limit.Keys(port.Key{Partition: partition, Sort: sort}) }
	for name, c := range map[string]struct{ within, past error }{
		"items in a transaction":    {limit.Transaction(writes(100, 4)...), limit.Transaction(writes(101, 4)...)},
		"bytes in an item":          {limit.Transaction(writes(1, 400_000)...), limit.Transaction(writes(1, 400_001)...)},
		"bytes in a transaction":    {limit.Transaction(writes(20, 200_000)...), limit.Transaction(writes(20, 200_001)...)},
		"one write to an item":      {limit.Transaction(writes(2, 4)...), limit.Transaction(slices.Repeat(writes(1, 4), 2)...)},
		"a partition key's bytes":   {key(strings.Repeat("é", 1024), "s"), key(strings.Repeat("é", 1024)+"e", "s")},
		"a sort key's bytes":        {key("p", strings.Repeat("s", 1024)), key("p", strings.Repeat("s", 1025))},
		"a key is UTF-8":            {key("p", "é"), key("p", "\xe9")},
		"only a bound may be empty": {limit.Range(port.Range{Partition: "p"}), key("p", "")},
		"a folder ends in a slash":  {limit.Folder("a/"), limit.Folder("a")},
		"a folder has a name":       {limit.Folder("a/"), limit.Folder("/")},
	} {
		if c.within != nil || c.past == nil {
			t.Errorf("%s: within the limit %v, and past it %v", name, c.within, c.past)
		}
	}
}
