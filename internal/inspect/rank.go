package inspect

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format"
	"github.com/debatch/debatch/internal/inspect/survey"
	"github.com/debatch/debatch/internal/option"
)

// Words that make a name likelier, or less likely, to be a business key's.
var (
	identifying = strings.Fields("id no nr num number key ref reference code iban sku uuid guid")
	business    = strings.Fields("order po invoice account acct customer supplier vendor shipment creditor cdtr debtor dbtr")
	// places are often numbered 1, 2, 3 or 10, 20, as lines and quantities are.
	places    = strings.Fields("plant store site branch warehouse depot company client partner department dept tenant")
	measuring = strings.Fields("amount amt qty quantity price total weight length width date time dt comment note description user currency ccy " +
		"count cnt counter sum subtotal cost balance units pieces pcs hours rate tax vat net gross fee discount volume height size percent pct " +
		"menge anzahl betrag preis summe gewicht")
	// numbering words name a line's place in its document.
	numbering = strings.Fields("line index idx seq sequence row pos position posnr posex ebelp zeile")
	// details are what the lines of a document are called.
	details = strings.Fields("line lines item items detail details position positions pos")
)

var (
	word = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+`)
	// measurement matches decimals, dates and times.
	measurement = regexp.MustCompile(`^[-+]?\p{Sc}?\d+([.,']\d{3})*[.,]\d+([eE][-+]?\d+)?-?$|^-\d+$|^\p{Sc}|\p{Sc}$|^\d{4}-\d\d-\d\d|^\d\d?[./]\d\d?[./]\d{2,4}|^\d\d:\d\d|^20\d\d(0\d|1[012])[0-3]\d$`)
	// howMany matches the words of names such as NbOfTxs and num_items.
	howMany = regexp.MustCompile(`^(n|no|nb|nr|num|number) (of |\pL+s$)`)
	// joined matches two words with nothing to mark the joint, as in ORDERQTY and lineno.
	joined     = regexp.MustCompile(`^(\pL{3,})(qty|quantity|amount|amt|price|total|count|menge|betrag)$|^(line|seq|row|pos|item)(no|nr|num|number|id)$`)
	identifier = regexp.MustCompile(`^[\p{Lu}\d_/-]*\d[\p{Lu}\d_/-]*$`)
)

// rankKeys puts each candidate's likeliest key first. Equals stay in the survey's order.
func rankKeys(result *survey.Result) {
	for _, c := range result.Candidates {
		scores := make(map[string]int, len(c.Keys))
		for _, key := range c.Keys {
			scores[key.Key] = score(c, key)
		}
		slices.SortStableFunc(c.Keys, func(a, b survey.CandidateKey) int { return cmp.Compare(scores[b.Key], scores[a.Key]) })
	}
}

// usable reports whether a key would accept every record.
func usable(c survey.Candidate, key survey.CandidateKey) bool {
	return key.Present >= c.Count && key.Present > 0
}

// likeliestKey returns the first key that is fit to suggest, or nil.
func likeliestKey(c survey.Candidate) []string {
	if i := slices.IndexFunc(c.Keys, func(key survey.CandidateKey) bool { return plausible(c, key) }); i >= 0 {
		return []string{c.Keys[i].Key}
	}
	return nil
}

// plausible reports whether a key is fit to suggest. A constant would put all records in one message,
// and a date, an amount, a line's number or free text says nothing of which belong together.
func plausible(c survey.Candidate, key survey.CandidateKey) bool {
	name := words(lastStep(key.Key))
	switch {
	case !usable(c, key), key.Distinct == 1 && c.Count > 1, !slices.ContainsFunc(key.Samples, isNoMeasurement):
		return false
	case c.Documents && !key.IsUnique(c.Count), isMeasure(name), isLineNumber(c, key):
		return false
	case sharesWord(name, identifying) || sharesWord(words(key.Key), business) || sharesWord(name, places) && key.Pattern != survey.NoPattern:
		return true
	}
	// With no name to go by, it must group the records or be written as an identifier is.
	return !slices.ContainsFunc(key.Samples, isProse) && c.Count > 1 && key.Pattern != survey.Scattered &&
		(key.Distinct < key.Present && !key.Capped || !slices.ContainsFunc(key.Samples, isNoIdentifier))
}

// isMeasure reports whether a name is that of a count, an amount or the like. The word nearest
// to its end decides: order_line_no is a line's number, and line_order_no an order's.
func isMeasure(name []string) bool {
	if howMany.MatchString(strings.Join(name, " ")) {
		return true
	}
	for _, w := range slices.Backward(name) {
		switch {
		case slices.Contains(measuring, w) || slices.Contains(numbering, w):
			return true
		case slices.Contains(business, w) && sharesWord(name, identifying):
			return false
		}
	}
	return false
}

// isLineNumber reports whether a key only tells the lines of one document apart.
func isLineNumber(c survey.Candidate, key survey.CandidateKey) bool {
	name := words(lastStep(key.Key))
	owner := words(lastStep(c.Record)) // of the value
	if parent := strings.TrimRight(strings.TrimSuffix(key.Key, lastStep(key.Key)), "./"); parent != "" {
		owner = words(lastStep(parent))
	} else if strings.HasPrefix(key.Key, "../") {
		owner = nil
	}
	// What is left of the name says whose number it is, and otherwise its owner does.
	whose := slices.DeleteFunc(slices.Clone(name), func(w string) bool { return slices.Contains(identifying, w) })
	bare := len(whose) == 0 && len(name) > 0
	if bare {
		whose = owner
	}
	last := whose[max(len(whose)-1, 0):]
	switch {
	case sharesWord(last, details) && bare && strings.Contains(key.Key, "/"):
		return true // of just the first of the record's lines
	case sharesWord(last, details) && key.Pattern == survey.Counting:
		return !bare || !strings.HasPrefix(last[0], "item") // any list's elements may be called items
	case key.Pattern != survey.Restarting:
		return false
	}
	return sharesWord(last, details) || !bare && !sharesWord(name, slices.Concat(business, places, identifying)) ||
		bare && !sharesWord(last, slices.Concat(business, places)) && sharesWord(name, []string{"no", "nr", "num", "number"})
}

func isNoMeasurement(value string) bool { return !measurement.MatchString(value) }

func isNoIdentifier(value string) bool { return !identifier.MatchString(value) }

func score(c survey.Candidate, key survey.CandidateKey) (points int) {
	add := func(n int, when bool) {
		if when {
			points += n
		}
	}
	path, name := words(key.Key), words(lastStep(key.Key))
	isID := sharesWord(name, identifying)
	add(100, usable(c, key))
	add(-20, key.Distinct <= 1 && c.Count > 1)
	add(5, key.Distinct > 1 && key.Distinct < key.Present && !key.Capped)
	add(4, isID)
	add(2, !slices.ContainsFunc(key.Samples, isNoIdentifier))
	add(3, sharesWord(path, business))
	add(3, isID && sharesWord(name, words(lastStep(c.Record))))
	add(-8, isMeasure(name) || isLineNumber(c, key))
	add(-8, slices.ContainsFunc(key.Samples, measurement.MatchString))
	add(-3, slices.ContainsFunc(key.Samples, isProse))
	add(-min(strings.Count(key.Key, "/"), 3), true)
	return points
}

func isProse(value string) bool {
	return len(strings.Fields(value)) > 3 || strings.HasSuffix(value, "…")
}

func lastStep(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

// words splits a name written in any style: order_id, OrderID, Order No.
func words(name string) (found []string) {
	for _, w := range word.FindAllString(name, -1) {
		w = strings.ToLower(w)
		if parts := joined.FindStringSubmatch(w); parts != nil && !strings.HasSuffix(w, "account") {
			found = append(found, parts[1]+parts[3], parts[2]+parts[4])
		} else {
			found = append(found, w)
		}
	}
	return found
}

func sharesWord(a, b []string) bool {
	return slices.ContainsFunc(a, func(w string) bool { return slices.Contains(b, w) })
}

// keyWithGaps tells of a place that would be suggested as the key, if only every record had it.
func keyWithGaps(c survey.Candidate, f flow.Format) (notes []string) {
	for _, key := range c.Keys {
		having := c
		having.Count = key.Present
		if key.Present < c.Count && plausible(having, key) && sharesWord(words(key.Key), slices.Concat(identifying, business)) {
			note := fmt.Sprintf("%s would be a key, but is empty in %s of the records: set on_bad_record to set_aside for those", key.Key, humanize.Comma(c.Count-key.Present))
			if slices.Contains(option.Keys(format.Named(f).Options), "blank_key") {
				note += ", or blank_key to previous if they continue the record above"
			}
			return []string{note}
		}
	}
	return nil
}
