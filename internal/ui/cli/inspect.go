package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/debatch/debatch/internal/config"
	"github.com/debatch/debatch/internal/flow"
	"github.com/debatch/debatch/internal/format"
	"github.com/debatch/debatch/internal/inspect"
)

func inspectCommand() *cobra.Command {
	var flags config.Flags
	cmd := &cobra.Command{
		Use:   "inspect FILE",
		Short: "Show a file's records and likely keys, and a flow to paste",
		Long:  "Show a file's records and likely keys, and a flow to paste. Whatever a flag sets is taken as given.",
		Example: `  debatch inspect statement.xml
  debatch inspect statement.xml --record Ntry
  debatch inspect export.csv --encoding windows-1252`,
		Args: takes(1, 1, "one file"),
	}
	addReadingFlags(cmd, &flags)
	asJSON := addJSONFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		hint := flow.Reading{
			Format: flow.Format(strings.ToLower(flags.Format)), Types: []flow.Type{{Record: flags.Record, Key: flags.Key}},
			Encoding: flags.Encoding, Delimiter: flags.Delimiter,
		}
		if !slices.Contains(format.Names(nil), string(flags.FormatName())) {
			return usagef("--format is %q: use %s", flags.Format, formatNames())
		}
		return withStdin(cmd, args, func(paths []string, _ string) error {
			src, size, err := openSource(cmd.Context(), paths[0])
			if err != nil {
				return err
			}
			src.Name = args[0]
			found, err := inspect.File(src, size, hint)
			switch {
			case err != nil:
				return fmt.Errorf("%s: %w", args[0], err)
			case *asJSON:
				return printJSON(found)
			default:
				return found.Write(os.Stdout)
			}
		})
	}
	return cmd
}
