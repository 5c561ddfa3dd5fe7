//go:build unix

package watchdog

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// groupsUnder returns a process group, and those whose leaders descend from its members, as far as /proc tells.
func groupsUnder(first int) []int {
	groupOf, parentOf := map[int]int{}, map[int]int{}
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		stat, _ := os.ReadFile(path) // it may have ended
		pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
		var state string
		var parent, group int
		// These follow the program's name, which is in brackets and may hold anything.
		if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent, &group); err == nil {
			if groupOf[pid] = group; pid == group {
				parentOf[pid] = parent
			}
		}
	}
	groups := []int{first}
	for i := 0; i < len(groups); i++ {
		for leader, parent := range parentOf {
			if groupOf[parent] == groups[i] && !slices.Contains(groups, leader) {
				groups = append(groups, leader)
			}
		}
	}
	return groups
}
