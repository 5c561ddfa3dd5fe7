package survey

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/format/xml"
)

const (
	maxInnerKeys = 200 // of one candidate
	maxOuterKeys = 40
	maxOuterDown = 3 // steps from an ancestor to a value in its header
	// distinctBudget is how many values all the tallies together may remember.
	distinctBudget = 2_000_000
)

// surveyed is what a node holds while keys are tallied.
type surveyed struct {
	entered int64      // when the latest one started, on the tallier's clock
	value   []byte     // of the latest one
	sought  bool       // some key is here
	keyOf   []*keyNode // the inner keys that are here
	outer   []*keyNode // if this is a candidate, its keys from before it
}

// keyNode is a possible key of a candidate.
type keyNode struct {
	path      string
	candidate *node
	source    *node
	anchor    *node // of an outer key: the ancestor that its path goes up to
	counted   int64 // the candidate's entered when it last gave a value
	tally     Tally
}

// tallyKeys returns the keys of each candidate, the likeliest first.
func (o *outline) tallyKeys(src record.Source, candidates []*node) ([][]CandidateKey, error) {
	keys := make([][]*keyNode, len(candidates))
	for i, candidate := range candidates {
		keys[i] = append(innerKeys(candidate), outerKeys(candidate)...)
	}
	all := slices.Concat(keys...)
	for _, key := range all {
		key.source.sought, key.tally.Limit = true, distinctBudget/len(all)
	}
	if err := o.walk(src, &tallier{}); err != nil {
		return nil, err
	}
	results := make([][]CandidateKey, len(candidates))
	for i, candidate := range candidates {
		for _, key := range keys[i] {
			if result := key.tally.Result(key.path); result.Present > 0 {
				results[i] = append(results[i], result)
			}
		}
		slices.SortStableFunc(results[i], func(a, b CandidateKey) int {
			return cmp.Compare(keyScore(b, candidate), keyScore(a, candidate))
		})
	}
	return results, nil
}

// innerKeys are the values in a candidate, nearest first.
func innerKeys(candidate *node) (keys []*keyNode) {
	for queue := []*node{candidate}; len(queue) > 0 && len(keys) < maxInnerKeys; queue = queue[1:] {
		n := queue[0]
		if queue = append(queue, n.children...); n.hasText {
			key := &keyNode{path: n.pathFrom(candidate), candidate: candidate, source: n}
			n.keyOf, keys = append(n.keyOf, key), append(keys, key)
		}
	}
	return keys
}

// outerKeys are the attributes of a candidate's ancestors and the values in their headers, nearest first.
func outerKeys(candidate *node) []*keyNode {
	for way, up := candidate, "../"; way.depth > 1; way, up = way.parent, up+"../" {
		anchor := way.parent
		for queue := []*node{anchor}; len(queue) > 0 && len(candidate.outer) < maxOuterKeys; queue = queue[1:] {
			n := queue[0]
			if n == way || n.depth > anchor.depth+maxOuterDown || n.depth > anchor.depth+1 && n.repeats {
				continue
			}
			if queue = append(queue, n.children...); n.hasText && n != anchor {
				candidate.outer = append(candidate.outer, &keyNode{path: up + n.pathFrom(anchor), source: n, anchor: anchor})
			}
		}
	}
	return candidate.outer
}

// tallier is the visitor that counts values as a scanner would find them.
type tallier struct{ clock int64 }

func (t *tallier) enter(n *node) {
	t.clock++
	n.entered = t.clock
	n.value = n.value[:0]
	for _, key := range n.outer {
		if key.source.isCurrent(key.anchor) {
			key.tally.Add(bytes.TrimSpace(key.source.value))
		}
	}
}

// isCurrent reports whether the latest n is inside the latest of each element up to ancestor.
func (n *node) isCurrent(ancestor *node) bool {
	return n == ancestor || n.entered > n.parent.entered && n.parent.isCurrent(ancestor)
}

func (t *tallier) attribute(n *node, value []byte) {
	if n.sought {
		t.enter(n)
		n.appendValue(value)
		t.leave(n, 0)
	}
}

func (t *tallier) text(n *node, tokens *xml.Tokens) {
	if n.sought {
		n.appendValue(tokens.Text())
	}
}

// appendValue keeps no more than a key may hold, however much white space comes first.
func (n *node) appendValue(text []byte) {
	if n.value = append(n.value, text...); len(n.value) > record.MaxKeyBytes {
		kept := bytes.TrimLeftFunc(n.value, unicode.IsSpace)
		n.value = bytes.Clone(kept[:min(len(kept), record.MaxKeyBytes)])
	}
}

func (t *tallier) leave(n *node, _ int64) {
	for _, key := range n.keyOf {
		if key.counted != key.candidate.entered {
			key.counted = key.candidate.entered
			key.tally.Add(bytes.TrimSpace(n.value))
		}
	}
}

// identifier matches the names that senders give to values that identify something.
var identifier = regexp.MustCompile(`(?:I[dD]|No|Nr|Nb|Num|Number|Key|Ref|Code|NUM|NR)$|(?i:(?:^|[-_.])(?:id|no|nr|num|number|key|ref|code)$)`)

// keyScore is high for an identifier that every record has, which groups them, and which is
// named after them, as order_id is for ProductionOrder.
func keyScore(key CandidateKey, candidate *node) (score int) {
	name := strings.TrimPrefix(key.Key[strings.LastIndexByte(key.Key, '/')+1:], "@")
	noun := candidate.name[max(strings.LastIndexFunc(candidate.name, func(r rune) bool { return 'A' <= r && r <= 'Z' }), 0):]
	for _, merit := range []struct {
		points int
		earned bool
	}{
		{32, key.Present == candidate.count},
		{16, key.Distinct > 1 || candidate.count == 1},
		{8, identifier.MatchString(name)},
		{4, len(noun) > 2 && strings.Contains(strings.ToLower(name), strings.ToLower(noun))},
		{2, !strings.HasPrefix(key.Key, "../")},
		{1, key.Distinct < key.Present && !key.Capped},
	} {
		if merit.earned {
			score += merit.points
		}
	}
	return score
}
