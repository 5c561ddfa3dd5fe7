package dir

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/debatch/debatch/internal/connector/dir/watch"
	"github.com/debatch/debatch/internal/connector/files"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/outfile"
)

const defaultSettle = 2 * time.Second

func feeds(f *flow.Flow, source flow.Source) bool {
	if from := f.From; from != nil && from.Scheme == Scheme && overlaps(source, *from) {
		if done := watch.OptionsOf(from).Done; done != "" && outfile.SameFolder(done, source.Target) {
			return true
		}
	}
	return slices.ContainsFunc(f.Endpoints(), func(e *flow.Endpoint) bool {
		// A folder's subfolders are not watched, and with no name each message goes in one.
		if e.Scheme != Scheme || files.Name(*e) == "" {
			return false
		}
		name := files.Name(*e)
		folder, err := filepath.Abs(filepath.Join(e.Target, path.Dir(name)))
		start, end := nameEnds(flow.Template(path.Base(name)))
		return err == nil && outfile.SameFolder(folder, source.Target) && mayMatch(source, start, end)
	})
}

// overlaps reports whether a name might match both sources. It looks only at the text that
// their patterns start and end with, so it may be wrong where it says yes.
func overlaps(a, b flow.Source) bool {
	start, end := patternEnds(b.Match)
	return mayMatch(a, start, end)
}

const wildcards = `*?[]\`

func patternEnds(pattern string) (start, end string) {
	if first := strings.IndexAny(pattern, wildcards); first >= 0 {
		return pattern[:first], pattern[strings.LastIndexAny(pattern, wildcards)+1:]
	}
	return pattern, pattern
}

func nameEnds(name flow.Template) (start, end string) {
	for _, piece := range name.Pieces() {
		if end += piece.Text; piece.Name != "" {
			end = ""
		}
	}
	return name.Prefix(), end
}

// mayMatch reports whether some name with this start and end might match.
func mayMatch(source flow.Source, start, end string) bool {
	agree := func(has func(string, string) bool, a, b string) bool {
		a, b = strings.ToLower(a), strings.ToLower(b)
		return has(a, b) || has(b, a)
	}
	ownStart, ownEnd := patternEnds(source.Match)
	return agree(strings.HasPrefix, ownStart, start) && agree(strings.HasSuffix, ownEnd, end)
}
