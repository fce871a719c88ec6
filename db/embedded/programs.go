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

const oldestVersion = 15

var (
	usualPlaces = []string{
		"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/libexec/postgresql*",
		"/opt/homebrew/opt/postgresql*/bin", "/usr/local/opt/postgresql*/bin",
	}
	versionLine = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)
)

// findPrograms returns the folder of the PostgreSQL to run: the version that
// made the cluster or, for a new one, the newest installed.
func findPrograms(ctx context.Context, options Options, as account, folder *Folder) (string, error) {
	found, wanted := installed(ctx, options.Search, as), folder.majorVersion()
	versions := slices.Sorted(maps.Keys(found))
	if wanted == 0 && len(found) > 0 {
		wanted = slices.Max(versions)
	}
	if bin, ok := found[wanted]; ok {
		return bin, nil
	}
	// Beside an installed version, only an earlier download will do: whoever
	// upgraded the package is better served by a word than by a silent download.
	bin, err := download(ctx, options, cmp.Or(wanted, downloadedVersion), len(found) > 0)
	if err != nil && len(found) > 0 {
		return "", fmt.Errorf("the database in %s was made by PostgreSQL %d, but the installed version is %d. Install PostgreSQL %[2]d, which can stand beside it; nothing was changed",
			folder.path, wanted, slices.Max(versions))
	}
	return bin, err
}

// installed maps each usable major version to its folder.
func installed(ctx context.Context, search []string, as account) map[int]string {
	if search == nil {
		search = filepath.SplitList(os.Getenv("PATH"))
		for _, pattern := range usualPlaces {
			matches, _ := filepath.Glob(pattern)
			search = append(search, matches...)
		}
	}
	found := map[int]string{}
	for _, bin := range slices.Backward(search) {
		if _, err := os.Stat(filepath.Join(bin, "initdb")); err != nil || !filepath.IsAbs(bin) {
			continue
		}
		out, _ := as.command(ctx, filepath.Join(bin, "postgres"), nil, "--version").Output()
		if match := versionLine.FindSubmatch(out); match != nil {
			if major, _ := strconv.Atoi(string(match[1])); major >= oldestVersion {
				found[major] = bin
			}
		}
	}
	return found
}
