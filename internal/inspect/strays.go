package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format/record"
	"github.com/debatch/debatch/internal/inspect/survey"
)

// maxTypes bounds how often a file is read again for another kind of record.
const maxTypes = 8

// takeStrays gives a type to each other kind of record for which the flow rejects the file.
// Of the ways to mend that, only this one can neither lose data nor show it to the wrong receiver.
func (r *Report) takeStrays(src, content record.Source, reading *flow.Reading, keyIsGiven bool) (err error) {
	var strays []string
	for r.Trial.Fault != nil && len(reading.Types) < maxTypes {
		stray := r.Trial.Fault.Stray
		if stray == "" || slices.Contains(strays, stray) {
			break
		}
		c, err := r.candidateFor(content, *reading, stray)
		if err != nil {
			return err
		}
		t := flow.Type{Record: c.Record, Key: keyLike(c, reading.Types[0].Key)}
		if len(t.Key) != len(reading.Types[0].Key) {
			if keyIsGiven {
				break
			}
			r.Notes = append(r.Notes, fmt.Sprintf("nothing in %s looks like a key, so each record is a message: to group them, give every type a key", c.Record))
			for i := range reading.Types {
				reading.Types[i].Key = nil
			}
		}
		strays, reading.Types, reading.Totals = append(strays, stray), append(reading.Types, t), nil
		nameTypes(reading.Types)
		if r.Trial, err = try(src, *reading); err != nil {
			return err
		}
	}
	if len(strays) > 0 {
		r.Notes = append(r.Notes, "the file has several kinds of record, and those with equal keys go together: "+
			"if "+strings.Join(strays, " or ")+" belongs in every message, name it in copy instead, or in drop to leave it out")
	}
	return nil
}

// candidateFor returns the part with that name or, if it is only a list, what it lists.
func (r *Report) candidateFor(content record.Source, reading flow.Reading, name string) (survey.Candidate, error) {
	find := func(candidates []survey.Candidate) survey.Candidate {
		at := slices.IndexFunc(candidates, func(c survey.Candidate) bool { return c.List == name })
		if at < 0 {
			at = slices.IndexFunc(candidates, func(c survey.Candidate) bool { return c.Record == name || strings.HasSuffix(c.Record, "/"+name) })
		}
		if at < 0 {
			return survey.Candidate{Record: name}
		}
		return candidates[at]
	}
	c := find(r.Candidates)
	if len(c.Keys) > 0 {
		return c, nil
	}
	name, reading.Types = lastStep(c.Record), []flow.Type{{Record: lastStep(c.Record)}}
	result, err := survey.File(content, &reading)
	if err != nil {
		return c, err
	}
	rankKeys(result)
	if again := find(result.Candidates); len(again.Keys) > 0 {
		return again, nil
	}
	return c, nil
}

// keyLike returns the first type's key if these records have it too, and otherwise their own.
func keyLike(c survey.Candidate, first []string) []string {
	lacks := func(part string) bool {
		return !slices.ContainsFunc(c.Keys, func(key survey.CandidateKey) bool { return key.Key == part && usable(c, key) })
	}
	if !slices.ContainsFunc(first, lacks) {
		return first
	}
	// What stands before a record may be another's.
	c.Keys = slices.DeleteFunc(slices.Clone(c.Keys), func(key survey.CandidateKey) bool { return strings.HasPrefix(key.Key, "../") })
	return likeliestKey(c)
}

func nameTypes(types []flow.Type) {
	for i := range types {
		name := strings.Join(nameWord.FindAllString(strings.ToLower(lastStep(types[i].Record)), -1), "-")
		name = cmp.Or(strings.TrimRight(name[:min(len(name), 24)], "-"), "record")
		if slices.ContainsFunc(types[:i], func(t flow.Type) bool { return t.Name == name }) {
			name = fmt.Sprint(name, "-", i+1)
		}
		types[i].Name = name
	}
}
