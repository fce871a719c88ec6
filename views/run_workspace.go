package views

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"millrace/app/core/value"
	"millrace/app/service/history"
)

func (r Run) stepName(id string) string {
	if s := r.Definition.Step(id); s != nil {
		return s.Name
	}
	return id
}

func (r Run) retryQuestion() templ.Attributes {
	if r.RestartsFrom == "" {
		return nil
	}
	return templ.Attributes{"data-confirm": fmt.Sprintf(
		"Retry from “%s”? Its workspace is gone, so that step and all after it run again, even those that have completed.", r.stepName(r.RestartsFrom))}
}

func (r Run) restartNotice() *Notice {
	if r.Restart.From == "" {
		return nil
	}
	return &Notice{Tone: Plain, Text: fmt.Sprintf("This retry began again from “%s”, to fill a new workspace.", r.stepName(r.Restart.From))}
}

func (r Run) workspaceStory() string {
	return map[history.WorkspaceStatus]string{
		history.WorkspaceNotMade:  "The workspace is made when a step first needs it.",
		history.WorkspaceHeld:     "This is the workspace as its latest step left it.",
		history.WorkspaceReleased: "The workspace was released when its run ended. This is how its last step left it.",
		history.WorkspaceExpired:  "The workspace reached the end of its time, and was reclaimed. This is how its last step left it.",
		history.WorkspaceLost:     "The server that holds the workspace is gone. This is how its last step left it.",
	}[r.Workspace.Status]
}

// changedFile is one file's part of a diff.
type changedFile struct {
	name, change   string
	added, removed int
	lines          []diffLine
}

// maxDiffLines is how many lines of a workspace's changes the page shows.
const maxDiffLines = 5000

var hunkStart = regexp.MustCompile(`^@@ -\S+ \+(\d+)`)

// changedFiles reads what git diff wrote. It counts every line, and keeps no more than a page should hold.
func changedFiles(diff string) (files []*changedFile, cut bool) {
	file, number, room := &changedFile{}, -1, maxDiffLines
	keep := func(l diffLine) {
		if room--; room >= 0 {
			file.lines = append(file.lines, l)
		}
	}
	for line := range strings.Lines(diff) {
		line = strings.TrimSuffix(line, "\n")
		text := value.Shorten(line[min(len(line), 1):], 2000)
		switch hunk := hunkStart.FindStringSubmatch(line); {
		case strings.HasPrefix(line, "diff --git "):
			file, number = &changedFile{name: secondName(line[len("diff --git "):])}, -1
			files = append(files, file)
		case hunk != nil:
			if number >= 0 {
				keep(diffLine{tone: Plain, number: "⋯"})
			}
			number, _ = strconv.Atoi(hunk[1]) // It is digits.
		case number < 0:
			file.readHeader(line)
		case strings.HasPrefix(line, "-"):
			file.removed++
			keep(diffLine{tone: Bad, sign: "−", text: text})
		case strings.HasPrefix(line, "+"):
			keep(diffLine{tone: Good, number: itoa(number), sign: "+", text: text})
			file.added, number = file.added+1, number+1
		case strings.HasPrefix(line, " "):
			keep(diffLine{number: itoa(number), text: text})
			number++
		}
	}
	return files, room < 0
}

// secondName is right where the two names are the same. Where they are not, a later line says so.
func secondName(both string) string {
	return strings.TrimPrefix(strings.Trim(strings.TrimSpace(both[len(both)/2:]), `"`), "b/")
}

func (f *changedFile) readHeader(line string) {
	for prefix, change := range map[string]string{"new file": "new", "deleted file": "deleted", "new mode": "new permissions", "Binary files": "binary"} {
		if strings.HasPrefix(line, prefix) {
			f.change = joinSome(f.change, change)
		}
	}
	if from, ok := strings.CutPrefix(line, "rename from "); ok {
		f.change = "renamed from " + from
	} else if to, ok := strings.CutPrefix(line, "rename to "); ok {
		f.name = to
	}
}
