//go:build !linux && !darwin && !windows

package outfile

import "os"

func setOwner(*os.File, string) {}

func ownerOf(string) string { return "" }
