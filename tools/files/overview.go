package files

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/passage"
	"github.com/shirabe-agent/shirabe/internal/plural"
)

// mostListed is the most files that an overview names one by one.
const mostListed = 100

const overviewName = "List of files"

// Overview lists the files for Claude, with their titles and pages and which of
// them cannot be searched. Over 100 files it sums up their folders and types. It
// waits for the index no longer than [Folder.Survey] does.
//
// The names are private text: keep them from an agent that can reach the web.
func (f *Folder) Overview(ctx context.Context) (string, error) {
	files, err := f.match(ctx, "")
	if err != nil {
		return "", err
	}
	if len(files) > mostListed {
		return f.summarise(files), nil
	}
	s, err := f.quickSurvey(ctx)
	if err != nil {
		return "", err
	}
	f.indexMeanwhile(s)
	lines := []string{"The file tools can read " + plural.Count(len(s.files), "file") + "."}
	for _, file := range s.files {
		lines = append(lines, f.describe(file))
	}
	for _, skip := range s.skipped[:min(len(s.skipped), mostListed)] {
		lines = append(lines, skip.Path+" (cannot be read: "+skip.Reason+")")
	}
	return strings.Join(lines, "\n"), nil
}

// Preface has a tool put the [Folder.Overview] in the first message of a run.
func (f *Folder) Preface() shirabe.ToolOption { return shirabe.Preface(overviewName, f.Overview) }

// describe returns a file's path, and in brackets what is known of it.
func (f *Folder) describe(file surveyed) string {
	const longestTitle, longestProblem, largeText = 100, 160, 2 * excerptBytes
	var facts []string
	state := file.state
	if file.pending {
		return fmt.Sprintf("%s (%s)", f.shortPath(file.entry), sizeInWords(file.info.Size()))
	}
	if state.Title != "" && !strings.Contains(file.path, state.Title) {
		facts = append(facts, `"`+passage.Clip(state.Title, longestTitle)+`"`)
	}
	if state.Pages > 0 {
		facts = append(facts, plural.Count(state.Pages, "page"))
	} else if file.info.Size() > largeText {
		facts = append(facts, sizeInWords(file.info.Size()))
	}
	problem, partly := strings.CutPrefix(passage.Clip(state.Problem, longestProblem), inPart)
	if partly {
		facts = append(facts, problem)
	} else if problem != "" {
		facts = append(facts, "cannot be searched: "+problem)
	}
	if len(facts) == 0 {
		return f.shortPath(file.entry)
	}
	return fmt.Sprintf("%s (%s)", f.shortPath(file.entry), strings.Join(facts, "; "))
}

func sizeInWords(bytes int64) string {
	if bytes < 1e6 {
		return fmt.Sprintf("%d KB", (bytes+999)/1000)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
}

// summarise counts many files by type and by folder. It opens none of them.
func (f *Folder) summarise(files []entry) string {
	const mostTypes, mostFolders, mostExamples = 12, 30, 20
	types, folders := map[string]int{}, map[string]int{}
	var loose []string
	for _, e := range files {
		types[cmp.Or(strings.ToLower(path.Ext(e.path)), "no extension")]++
		name := f.shortPath(e)
		top, below, isInFolder := strings.Cut(e.path, "/")
		if isInFolder && top != "" {
			folders[strings.TrimSuffix(name, below)]++
		} else {
			loose = append(loose, name)
		}
	}
	lines := []string{
		fmt.Sprintf("The file tools can read %d files, too many to list here; list_files takes a folder or a glob.", len(files)),
		"Types: " + listSome(byCount(types), mostTypes),
	}
	if len(folders) > 0 {
		lines = append(lines, "Folders: "+listSome(byCount(folders), mostFolders))
	}
	if len(loose) > 0 {
		lines = append(lines, "At the top: "+listSome(loose, mostExamples))
	}
	return strings.Join(lines, "\n")
}

// byCount returns each name with its count, the commonest first.
func byCount(counts map[string]int) []string {
	names := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(names, func(a, b string) int { return counts[b] - counts[a] })
	for i, name := range names {
		names[i] = fmt.Sprintf("%s (%d)", name, counts[name])
	}
	return names
}
