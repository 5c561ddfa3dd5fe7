package outfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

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
