package validate

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

const (
	maxDepth = 1000
	// maxDigits bounds a number's length and its exponent. The library works with exact fractions.
	maxDigits = 1000
)

// overLimit says which limit a value passes, if any.
func overLimit(value any, depth int) (limit string) {
	if depth > maxDepth {
		return fmt.Sprintf("it is nested over %d deep", maxDepth)
	}
	switch value := value.(type) {
	case json.Number:
		var exponent int
		if at := strings.IndexAny(string(value), "eE"); at >= 0 {
			exponent, _ = strconv.Atoi(string(value[at+1:])) // which gives the largest, if it is larger
		}
		if len(value) > maxDigits || exponent > maxDigits || exponent < -maxDigits {
			return fmt.Sprintf("the number %.20s has over %d digits, when it is written out", value, maxDigits)
		}
	case []any:
		for _, item := range value {
			if limit := overLimit(item, depth+1); limit != "" {
				return limit
			}
		}
	case map[string]any:
		for _, member := range value {
			if limit := overLimit(member, depth+1); limit != "" {
				return limit
			}
		}
	}
	return ""
}

// duplicates returns the indexes of the first two items that are equal.
func (v *validator) duplicates(items []any) (pair [2]int, found bool) {
	seen := map[[sha256.Size]byte]int{}
	hash := sha256.New()
	for i, item := range items {
		hash.Reset()
		v.writeCanonical(hash, item)
		sum := [sha256.Size]byte(hash.Sum(nil))
		if first, found := seen[sum]; found {
			return [2]int{first, i}, true
		}
		seen[sum] = i
	}
	return pair, false
}

// writeCanonical writes the same bytes for values that are equal, such as 1 and 1.0, and only for those.
func (v *validator) writeCanonical(w io.Writer, value any) {
	v.stopIfEnded()
	switch value := value.(type) {
	case json.Number:
		exact, _ := new(big.Rat).SetString(string(value))
		fmt.Fprintf(w, "%s,", exact)
	case []any:
		fmt.Fprintf(w, "[%d,", len(value))
		for _, item := range value {
			v.writeCanonical(w, item)
		}
	case map[string]any:
		fmt.Fprintf(w, "{%d,", len(value))
		for _, name := range slices.Sorted(maps.Keys(value)) {
			fmt.Fprintf(w, "%q", name)
			v.writeCanonical(w, value[name])
		}
	default:
		fmt.Fprintf(w, "%#v,", value)
	}
}
