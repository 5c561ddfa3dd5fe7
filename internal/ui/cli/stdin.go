package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/debatch/debatch/internal/watchdog"
)

// stdinArgument stands for standard input, and stdinName is what that file is called from then on.
const stdinArgument, stdinName = "-", "stdin"

// withStdin calls use with the paths, after saving standard input in place of the one that is "-".
// A file is read more than once, which a pipe does not allow. The saved one is gone afterwards.
func withStdin(cmd *cobra.Command, paths []string, use func(paths []string, piped string) error) error {
	i := slices.Index(paths, stdinArgument)
	if i < 0 {
		return use(paths, "")
	}
	if slices.Contains(paths[i+1:], stdinArgument) {
		return usagef("standard input can be read only once: name - once")
	}
	dir, err := os.MkdirTemp("", "debatch-")
	if err != nil {
		return err
	}
	defer watchdog.Folder(dir)()
	defer os.RemoveAll(dir)
	paths = slices.Clone(paths)
	paths[i] = filepath.Join(dir, stdinName)
	// A read of a terminal or an idle pipe cannot be interrupted, so it is left behind.
	saved := make(chan error, 1)
	go func() { saved <- save(paths[i], cmd.InOrStdin()) }()
	select {
	case <-cmd.Context().Done():
		return cmd.Context().Err()
	case err := <-saved:
		if err != nil {
			return fmt.Errorf("save standard input: %w", err)
		}
	}
	return use(paths, paths[i])
}

func save(path string, content io.Reader) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
