package config

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/debatch/debatch/internal/flow"
)

var bucketPattern = regexp.MustCompile(`^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$`)

// sourceKeys reads settle, and from, which is a URL alone or a mapping that has one.
func (d *decoder) sourceKeys(flowNode *node, f *flow.Flow) keys {
	return keys{"settle": set(&f.Settle, d.duration), "from": func(n *node) {
		f.From = &flow.Source{}
		if n.kind != mapping {
			d.sourceURL(n, f.From)
			return
		}
		d.fields(n, keys{
			"url":   func(n *node) { d.sourceURL(n, f.From) },
			"match": set(&f.From.Match, d.filePattern),
			"settle": func(n *node) {
				if other := flowNode.child("settle"); other != nil {
					d.fail(n, "settle is already set at %s: remove one of them", other.where)
				}
				f.Settle = d.duration(n)
			},
			"done": func(n *node) { f.From.Done = d.folder(n, strings.TrimPrefix(d.text(n), "dir:")) },
		})
		if n.child("url") == nil {
			d.fail(n, "from needs a url, as in url: dir:PATH or url: s3://BUCKET/PREFIX")
		}
		if f.From.Done != "" && f.From.Dir == "" {
			d.fail(n.child("done"), "done cannot be used: debatch never moves or deletes a file in your bucket, so remove it")
		}
	}}
}

func (d *decoder) sourceURL(n *node, source *flow.Source) {
	url := d.text(n)
	scheme, rest, _ := strings.Cut(url, ":")
	location, isURL := strings.CutPrefix(rest, "//")
	bucket, prefix, _ := strings.Cut(location, "/")
	switch {
	case strings.EqualFold(scheme, string(flow.Dir)):
		source.Dir = d.folder(n, rest)
		return
	case !strings.EqualFold(scheme, string(flow.S3)) || !isURL:
		d.fail(n, "%s cannot be %q: use dir:PATH or s3://BUCKET/PREFIX", n.name, url)
	case !bucketPattern.MatchString(bucket):
		d.fail(n, "%q cannot name a bucket: use its 3 to 63 small letters, digits, dots and dashes", bucket)
	case strings.ContainsAny(prefix, "*?"):
		d.fail(n, "%s takes a folder, with no wildcard: put that in match, as in from: {url: s3://BUCKET/PREFIX, match: \"*.xml\"}", n.name)
	}
	source.Bucket, source.Prefix = bucket, flow.Folder(prefix)
}

const defaultFolderSettle = 2 * time.Second

// resolveSource has a folder's files settle before they are taken, so that their batches need not afterwards.
func resolveSource(f *flow.Flow) {
	if f.From != nil && f.From.Dir != "" {
		f.From.Settle, f.Settle = cmp.Or(f.Settle, defaultFolderSettle), 0
	}
}

// folder makes a path absolute. Like a destination's, it starts from the working directory.
func (d *decoder) folder(n *node, path string) string {
	switch {
	case path == "" || path[0] == '~' || path[0] == ' ':
		d.fail(n, "%s needs a folder's path, with no ~ and no space before it, as in dir:/srv/in", n.name)
	case strings.Contains(path, "*"):
		d.fail(n, "%s takes a folder, with no wildcard: put that in match, as in from: {url: dir:/srv/in, match: \"*.xml\"}", n.name)
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		d.fail(n, "%w", err)
	}
	return absolute
}

func (d *decoder) filePattern(n *node) string {
	pattern := d.text(n)
	if _, err := path.Match(pattern, ""); err != nil || strings.Contains(pattern, "/") {
		d.fail(n, "%s cannot be %q: use a pattern for a file's name, without its folder, such as \"*.xml\" or \"orders-[0-9]*\"", n.name, pattern)
	}
	return pattern
}

// checkLoops refuses a flow whose output would come back to it, directly or through other flows.
func (d *decoder) checkLoops(flows []*node, c *flow.Config) {
	for _, n := range flows {
		if d.err == nil && reaches(c, c.Flows[n.name], n.name, map[string]bool{}) {
			d.fail(n.child("from"), "what flow %s writes would come back to it from %s, for ever: take its files from another folder",
				n.name, c.Flows[n.name].From)
		}
	}
}

// checkSharedFolders refuses two flows that take the same files from a folder, which only one can have.
func (d *decoder) checkSharedFolders(flows []*node, c *flow.Config) {
	for i, n := range flows {
		for _, earlier := range flows[:i] {
			if d.err != nil {
				return
			}
			a, b := c.Flows[earlier.name].From, c.Flows[n.name].From
			if a != nil && b != nil && a.Dir != "" && b.Dir != "" && (a.Matches(b.Match) || b.Matches(a.Match)) && flow.SameFolder(a.Dir, b.Dir) {
				d.fail(n.child("from"), "flows %s and %s would take the same files from %s: give each a match of its own", earlier.name, n.name, a.Dir)
			}
		}
	}
}

// reaches reports whether what a flow writes leads to the source of the flow named goal.
func reaches(c *flow.Config, f *flow.Flow, goal string, seen map[string]bool) bool {
	for name, next := range c.Flows {
		if !seen[name] && next.From != nil && f.WritesTo(*next.From) {
			seen[name] = true
			if name == goal || reaches(c, next, goal, seen) {
				return true
			}
		}
	}
	return false
}
