package embedded

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

// oldestVersion is the oldest major version that Millrace can use.
const oldestVersion = 15

// usualPlaces lists the folders in which package managers put PostgreSQL's programs.
var usualPlaces = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/usr/libexec/postgresql*",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
}

// findPrograms returns the folder of the PostgreSQL to run: the version that made the
// cluster or, for a new cluster, the newest installed. It downloads one if none is installed.
func findPrograms(ctx context.Context, options Options, runAs account, folder *Folder) (string, error) {
	installed := findInstalled(ctx, options.Search, runAs)
	clusterVersion := folder.majorVersion()
	if len(installed) == 0 {
		return download(ctx, options, cmp.Or(clusterVersion, defaultVersion), false)
	}

	newest := newestVersion(installed)
	if binDir, ok := installed[cmp.Or(clusterVersion, newest)]; ok {
		return binDir, nil
	}
	// The cluster's version is not the installed one. An earlier download will do, but someone
	// who has upgraded the package should be told so, and not get a new download in silence.
	binDir, err := download(ctx, options, clusterVersion, true)
	if err != nil {
		return "", fmt.Errorf("the database in %s was made by PostgreSQL %d, but the installed version is %d. "+
			"Install PostgreSQL %[2]d, which can stand beside it; nothing was changed", folder.path, clusterVersion, newest)
	}
	return binDir, nil
}

func newestVersion(installed map[int]string) int {
	return slices.Max(slices.Collect(maps.Keys(installed)))
}

// findInstalled returns, for each usable major version, the first of the folders that has its programs.
// If folders is nil, it looks in PATH and the usual places.
func findInstalled(ctx context.Context, folders []string, runAs account) map[int]string {
	if folders == nil {
		folders = filepath.SplitList(os.Getenv("PATH"))
		for _, pattern := range usualPlaces {
			matches, _ := filepath.Glob(pattern) // The patterns are well formed.
			folders = append(folders, matches...)
		}
	}
	installed := map[int]string{}
	for _, binDir := range folders {
		if major := versionIn(ctx, binDir, runAs); major >= oldestVersion && installed[major] == "" {
			installed[major] = binDir
		}
	}
	return installed
}

var versionLine = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// versionIn returns the major version of the PostgreSQL in a folder, or 0 if it has none that the account can run.
func versionIn(ctx context.Context, binDir string, runAs account) int {
	if !filepath.IsAbs(binDir) {
		return 0
	}
	if _, err := os.Stat(filepath.Join(binDir, "initdb")); err != nil {
		return 0
	}
	// A program that fails prints no version.
	output, _ := runAs.command(ctx, filepath.Join(binDir, "postgres"), nil, "--version").Output()
	match := versionLine.FindSubmatch(output)
	if match == nil {
		return 0
	}
	major, _ := strconv.Atoi(string(match[1]))
	return major
}
