package flow

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Source is where a flow's files arrive: a folder of an existing bucket, for a stack, or else Dir, for serve.
type Source struct {
	Bucket string `json:"bucket"`
	// Prefix is empty, or ends with a slash.
	Prefix string `json:"prefix,omitempty"`
	// Match is a pattern for a file's name, in any letter case. If empty, every name matches.
	Match string `json:"match,omitempty"`

	// Dir is a folder's absolute path. A file that is taken from it is moved to Done, or removed if that is empty.
	Dir  string `json:"dir,omitempty"`
	Done string `json:"done,omitempty"`
	// Settle is how long a file in Dir must stay as it is before it is taken.
	Settle time.Duration `json:"settle,omitempty"`
}

// String is the source's URL.
func (s Source) String() string {
	if s.Dir != "" {
		return "dir:" + s.Dir
	}
	return "s3://" + s.Bucket + "/" + s.Prefix
}

// Takes reports whether an object is one of the flow's files. Subfolders count, but not their markers.
func (s Source) Takes(bucket, key string) bool {
	return bucket == s.Bucket && strings.HasPrefix(key, s.Prefix) && !strings.HasSuffix(key, "/") && s.Matches(path.Base(key))
}

// scratch has the patterns of files that are not whole yet, or that a program keeps for itself.
var scratch = []string{
	"*.part", "*.partial", "*.filepart", "*.tmp", "*.temp", "*.crdownload", "*.download", "*.opdownload",
	"*.incomplete", "*.inprogress", "*.uploading", "*._copying_",
	"~$*", "*~", "#*#", "*.swp", "*.lock", "*.lck", ".~lock.*",
	"thumbs.db", "ehthumbs.db", "desktop.ini", ".ds_store", "._*", "icon\r", "*:zone.identifier",
}

// Matches reports whether a file's name is one of the flow's. A scratch file's is only if Match
// spells out that kind, as "*.tmp" does.
func (s Source) Matches(name string) bool {
	match, name := strings.ToLower(s.Match), strings.ToLower(name)
	return (match == "" || fits(match, name)) &&
		!slices.ContainsFunc(scratch, func(kind string) bool { return fits(kind, name) && !fits(kind, match) })
}

func fits(pattern, name string) bool {
	matches, _ := path.Match(pattern, name) // the config has checked it
	return matches
}

// SameFolder reports whether two absolute paths lead to one folder, or will once it is made.
func SameFolder(a, b string) bool {
	if a == b {
		return true
	}
	a, b = followLinks(a), followLinks(b)
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	if firstErr == nil || secondErr == nil {
		return firstErr == nil && secondErr == nil && os.SameFile(first, second)
	}
	missing := errors.Is(firstErr, fs.ErrNotExist) && errors.Is(secondErr, fs.ErrNotExist)
	return missing && filepath.Base(a) == filepath.Base(b) && filepath.Dir(a) != a && SameFolder(filepath.Dir(a), filepath.Dir(b))
}

// followLinks resolves the last part of a path, even if it leads to nothing yet.
func followLinks(at string) string {
	const maxLinks = 40
	for range maxLinks {
		target, err := os.Readlink(at)
		if err != nil {
			break
		}
		parent, err := filepath.EvalSymlinks(filepath.Dir(at))
		if err != nil {
			break
		}
		if at = filepath.Clean(target); !filepath.IsAbs(at) {
			at = filepath.Join(parent, at)
		}
	}
	return at
}

// overlaps reports whether a name might match both sources. It looks only at the text that
// their patterns start and end with, so it may be wrong where it says yes.
func (s Source) overlaps(other Source) bool { return s.mayMatch(other.ends()) }

const wildcards = `*?[]\`

func (s Source) ends() (start, end string) {
	if first := strings.IndexAny(s.Match, wildcards); first >= 0 {
		return s.Match[:first], s.Match[strings.LastIndexAny(s.Match, wildcards)+1:]
	}
	return s.Match, s.Match
}

func ends(name Template) (start, end string) {
	for _, piece := range name.Pieces() {
		if end += piece.Text; piece.Name != "" {
			end = ""
		}
	}
	return name.Prefix(), end
}

// mayMatch reports whether some name with this start and end might match.
func (s Source) mayMatch(start, end string) bool {
	agree := func(has func(string, string) bool, a, b string) bool {
		a, b = strings.ToLower(a), strings.ToLower(b)
		return has(a, b) || has(b, a)
	}
	ownStart, ownEnd := s.ends()
	return agree(strings.HasPrefix, ownStart, start) && agree(strings.HasSuffix, ownEnd, end)
}

// Sources returns the source of each flow that takes its files from a bucket, by the flow's name.
func (c *Config) Sources() map[string]Source {
	sources := map[string]Source{}
	for name, f := range c.Flows {
		if f.From != nil && f.From.Bucket != "" {
			sources[name] = *f.From
		}
	}
	return sources
}

// Folder makes a prefix end with a slash, unless it is empty.
func Folder(prefix string) string {
	if prefix == "" {
		return ""
	}
	return strings.TrimSuffix(prefix, "/") + "/"
}

// WritesTo reports whether the flow stores files where a source takes them from.
func (f *Flow) WritesTo(source Source) bool {
	if source.Dir != "" && f.From != nil && f.From.Done != "" && SameFolder(f.From.Done, source.Dir) && source.overlaps(*f.From) {
		return true
	}
	return slices.ContainsFunc(f.Endpoints(), func(e *Endpoint) bool {
		// A folder's subfolders are not watched, and with no name each message goes in one.
		if name := e.Own().File; e.Scheme == Dir && name != "" {
			folder, err := filepath.Abs(filepath.Join(e.Target, path.Dir(name)))
			return err == nil && source.Dir != "" && SameFolder(folder, source.Dir) && source.mayMatch(ends(Template(path.Base(name))))
		}
		return e.Scheme == S3 && strings.HasPrefix("s3://"+e.FilePrefix(), source.String())
	})
}
