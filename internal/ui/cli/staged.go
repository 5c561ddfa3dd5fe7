package cli

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/debatch/debatch/internal/connector/outbound"
)

// maxHeldBytes is the most of a document that stays in memory between its steps.
const maxHeldBytes = 256 << 10

// stagedDocument is one version of a message's document in a split. It is in text, at path, or both.
type stagedDocument struct {
	// folder is the split's own, which goes when the split ends.
	folder          string
	path, mediaType string
	size            int64
	text            []byte
}

// loadStaged describes the file that the split wrote.
func loadStaged(file *os.File, mediaType string) (stagedDocument, error) {
	d := stagedDocument{folder: filepath.Dir(file.Name()), path: file.Name(), mediaType: mediaType}
	info, err := file.Stat()
	if err != nil {
		return d, err
	}
	if d.size = info.Size(); d.size <= maxHeldBytes {
		d.text = make([]byte, d.size)
		_, err = io.ReadFull(file, d.text)
	}
	return d, err
}

func (d stagedDocument) body() outbound.Body {
	return outbound.Body{Size: d.size, ContentType: d.mediaType, Open: func(context.Context) (io.ReadCloser, error) {
		if d.text == nil {
			return os.Open(d.path)
		}
		return io.NopCloser(bytes.NewReader(d.text)), nil
	}}
}

// keep implements step.Keep.
func (d *stagedDocument) keep(r io.Reader) (func(context.Context) (io.ReadCloser, error), error) {
	d.discard()
	head, err := io.ReadAll(io.LimitReader(r, maxHeldBytes+1))
	if err != nil || len(head) <= maxHeldBytes {
		d.text, d.size = head, int64(len(head))
		return d.body().Open, err
	}
	d.path = filepath.Join(d.folder, rand.Text())
	file, err := os.Create(d.path)
	if err != nil {
		return nil, err
	}
	d.size, err = io.Copy(file, io.MultiReader(bytes.NewReader(head), r))
	return d.body().Open, errors.Join(err, file.Close())
}

// discard frees the disk of a result that is not wanted.
func (d *stagedDocument) discard() {
	if d.path != "" {
		_ = os.Remove(d.path) // or else it goes with the folder
	}
	d.path, d.text = "", nil
}

// save returns the document's path, after writing it to first if it has none. It writes over
// the file and then cuts it, since ext4 flushes a file that is emptied first.
func (d stagedDocument) save(first *os.File) (string, error) {
	if d.path != "" {
		return d.path, nil
	}
	_, err := first.WriteAt(d.text, 0)
	return first.Name(), errors.Join(err, first.Truncate(d.size))
}
