package views

import (
	"regexp"
	"strconv"
	"strings"

	"millrace/app/core/value"
	"millrace/app/service/history"
)

// The Workspace tab shows this much of the changes. The API has the rest.
const (
	maxChangedFiles  = 300
	maxDiffLines     = 5000
	maxDiffLineBytes = 2000
	// maxOpenDiffLines is the size up to which a file's changes are shown without a click.
	maxOpenDiffLines = 400
)

var workspaceStatusTexts = map[history.WorkspaceStatus]string{
	history.WorkspaceNotMade:  "The workspace is made when a step first needs it.",
	history.WorkspaceHeld:     "This is the workspace as its latest step left it.",
	history.WorkspaceReleased: "The workspace was released when its run ended. This is how its last step left it.",
	history.WorkspaceExpired:  "The workspace reached the end of its time, and was reclaimed. This is how its last step left it.",
	history.WorkspaceLost:     "The server that holds the workspace is gone. This is how its last step left it.",
}

func shortCommit(hash string) string { return hash[:min(len(hash), 8)] }

// changedFile is one file's part of a diff.
type changedFile struct {
	name string
	// change says what has happened to the file besides its lines, such as "new" or "deleted".
	change  string
	added   int
	removed int
	lines   []diffLine
}

func (f *changedFile) startsOpen() bool { return len(f.lines) > 0 && len(f.lines) <= maxOpenDiffLines }

var hunkHeader = regexp.MustCompile(`^@@ -\S+ \+(\d+)`)

// parseGitDiff reads the output of git diff. It counts every line, but keeps only maxDiffLines of them, and reports
// whether it has left any out.
func parseGitDiff(diff string) (files []*changedFile, truncated bool) {
	var (
		file      = &changedFile{}
		inHunk    bool
		number    int // The number of the next line in the new file.
		lineCount int
	)
	keep := func(l diffLine) {
		lineCount++
		if lineCount <= maxDiffLines {
			file.lines = append(file.lines, l)
		}
	}
	for line := range strings.Lines(diff) {
		line = strings.TrimSuffix(line, "\n")
		names, startsFile := strings.CutPrefix(line, "diff --git ")
		hunk := hunkHeader.FindStringSubmatch(line)
		switch {
		case startsFile:
			file = &changedFile{name: secondFileName(names)}
			files = append(files, file)
			inHunk = false
		case hunk != nil:
			if inHunk {
				keep(hunkSeparator)
			}
			inHunk = true
			number, _ = strconv.Atoi(hunk[1]) // The pattern matches only digits.
		case !inHunk:
			file.readHeader(line)
		case strings.HasPrefix(line, "-"):
			keep(deletedLine(diffLineText(line)))
			file.removed++
		case strings.HasPrefix(line, "+"):
			keep(insertedLine(number, diffLineText(line)))
			file.added++
			number++
		case strings.HasPrefix(line, " "):
			keep(unchangedLine(number, diffLineText(line)))
			number++
		}
	}
	return files, lineCount > maxDiffLines
}

// diffLineText returns a line of a hunk without its sign.
func diffLineText(line string) string { return value.Shorten(line[1:], maxDiffLineBytes) }

// secondFileName takes the name from "a/NAME b/NAME" by halving it, since a name may contain spaces. If the two names
// differ the result is wrong, but a "rename to" header then corrects it.
func secondFileName(names string) string {
	second := strings.TrimSpace(names[len(names)/2:])
	return strings.TrimPrefix(strings.Trim(second, `"`), "b/")
}

// readHeader reads one of the lines between "diff --git" and a file's first hunk.
func (f *changedFile) readHeader(line string) {
	switch {
	case strings.HasPrefix(line, "new file"):
		f.change = joinWithDots(f.change, "new")
	case strings.HasPrefix(line, "deleted file"):
		f.change = joinWithDots(f.change, "deleted")
	case strings.HasPrefix(line, "new mode"):
		f.change = joinWithDots(f.change, "new permissions")
	case strings.HasPrefix(line, "Binary files"):
		f.change = joinWithDots(f.change, "binary")
	case strings.HasPrefix(line, "rename from "):
		f.change = "renamed from " + strings.TrimPrefix(line, "rename from ")
	case strings.HasPrefix(line, "rename to "):
		f.name = strings.TrimPrefix(line, "rename to ")
	}
}
