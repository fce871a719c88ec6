package apptest

import (
	"os"
	"path/filepath"
	"strings"
)

// RepoPath turns a path that is relative to the repository's root into an absolute one.
func RepoPath(path string) string {
	// A test runs in its package's folder, which is somewhere below the one that holds .ci.
	root, _ := os.Getwd()
	for root != filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, ".ci")); err == nil {
			break
		}
		root = filepath.Dir(root)
	}
	return filepath.Join(root, path)
}

// NPMPath is the path of a file in one of the npm packages that make installs for the tests.
func NPMPath(path string) string {
	return RepoPath(filepath.Join(".ci/node_modules", path))
}

// Processes counts the processes on this machine whose command line has a word.
func Processes(word string) int {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline") // The pattern is well formed.
	count := 0
	for _, file := range files {
		commandLine, _ := os.ReadFile(file) // The process may have ended since.
		if strings.Contains(string(commandLine), word) {
			count++
		}
	}
	return count
}
