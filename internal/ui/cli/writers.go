package cli

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/debatch/debatch/internal/connector/dir/inuse"
	"github.com/debatch/debatch/internal/engine/port"
)

// writerPatience is how long a file may be open and unchanged. The wait must end, since the
// program that has it open may be waiting for this one.
const writerPatience = 15 * time.Second

// awaitWriters waits until no program is known to be writing any of the files.
func awaitWriters(ctx context.Context, paths ...string) error {
	for _, path := range paths {
		var version string
		for changed := time.Now(); ; {
			file, err := localFile("", path)
			if err != nil || inuse.Check(os.OpenFile, path) != inuse.Writing {
				break // whatever reads it tells of the error
			}
			if version == "" {
				warnf("waiting for the program that is writing %q to close it", path)
			}
			if file.Version != version {
				version, changed = file.Version, time.Now()
			}
			if time.Since(changed) > writerPatience {
				return fmt.Errorf("%q is still open for writing, so it may not be whole: close it first or, if it is whole, name a copy of it", path)
			}
			if err := (port.SystemClock{}).Sleep(ctx, 100*time.Millisecond); err != nil {
				return err
			}
		}
	}
	return nil
}
