// Package lengths tells a last line that was cut short from one that only lacks its line end.
package lengths

// Range is the lengths of the lines of one kind so far, in any unit. Its JSON is part of checkpoints.
type Range struct {
	Least int   `json:"least"`
	Most  int   `json:"most"`
	Lines int64 `json:"lines"`
}

// enoughToVary is how many lines it takes to show how much their lengths vary.
const enoughToVary = 10

// Add takes in a line.
func (r *Range) Add(length int) {
	if r.Lines++; r.Lines == 1 {
		r.Least = length
	}
	r.Least, r.Most = min(r.Least, length), max(r.Most, length)
}

// Excludes reports whether a line is too short to be like the others, of which there must be at least
// a few. It is if they all have one length, or if it falls short of them by more than they vary.
func (r Range) Excludes(length int, few int64) bool {
	spread := r.Most - r.Least
	return r.Lines >= few && r.Least-length > spread && (spread == 0 || r.Lines >= enoughToVary)
}
