package review

import (
	"iter"
	"strings"
)

// Change is the code to review. It survives being stored as JSON, which is how
// a review is resumed or printed again.
type Change struct {
	// Name says what it is, such as "the changes since main".
	Name    string `json:"name"`
	Files   []File `json:"files"`
	Skipped []Skip `json:"skipped,omitempty"`
	// Dir is the absolute folder that paths start from: the top of the
	// repository, if there is one.
	Dir string `json:"dir,omitempty"`
	// Readable lists the files and folders that Claude may read for context.
	Readable []string `json:"readable,omitempty"`
	// Commit, if set, is the version that Claude reads in place of the files in
	// Dir. It is in the repository at Dir or, if Repo is set, in that one on GitHub.
	Commit string `json:"commit,omitempty"`
	Repo   string `json:"repo,omitempty"`
	// Unapplied says that Commit is the version before the change.
	Unapplied bool `json:"unapplied,omitempty"`
	// Note tells the reader and Claude if the code around the change is missing, or
	// is of another version.
	Note string `json:"note,omitempty"`
	// Background is what the author and the team have written.
	Background Background `json:"background,omitzero"`
	// Earlier is set by [PullRequest.FollowUp].
	Earlier Earlier `json:"earlier,omitzero"`
	// OnePass leaves out the second pass, which costs less and keeps more false findings.
	OnePass bool `json:"one_pass,omitempty"`
	// Untracked names the new files and folders that [FromGit] left out because
	// git has not been told of them. It is neither stored nor posted.
	Untracked []string `json:"-"`
}

// Status is what a change does to a file.
type Status string

// The statuses of a file. A file that is reviewed apart from any diff is Whole.
const (
	Whole    Status = "whole"
	Added    Status = "added"
	Modified Status = "modified"
	Renamed  Status = "renamed"
	Replaced Status = "replaced"
	Deleted  Status = "deleted"
)

// File is one file of a change.
type File struct {
	Path    string `json:"path"`
	OldPath string `json:"old_path,omitempty"`
	Status  Status `json:"status"`
	Binary  bool   `json:"binary,omitempty"`
	Hunks   []Hunk `json:"hunks,omitempty"`
	// Masked counts the keys, tokens and passwords that are overwritten in Hunks.
	Masked int `json:"masked,omitempty"`
	// Abridged says that Hunks lack some or all of the lines that changed. Such a
	// file is deleted or renamed, and is reviewed for what that breaks.
	Abridged bool `json:"abridged,omitempty"`

	// blob is the start of git's name for the new version, if the diff gives it.
	blob string
	// isLink marks a symbolic link or a submodule, whose lines are in no file.
	isLink bool
}

// Hunk is a run of lines.
type Hunk struct {
	// Line is the number of its first line in the new version.
	Line int `json:"line"`
	// Text has a mark before each line: + if added, - if removed, else a space.
	Text string `json:"text"`
}

// Skip is a file that was not reviewed, and why.
type Skip struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

// Options adjust how a [Change] is read. The zero value works.
type Options struct {
	// Dir stands for the current folder.
	Dir string
	// Exclude holds globs of files to skip. One without a slash matches a name at
	// any depth, and one that matches a folder covers all that is in it.
	Exclude []string
	// Encoding is that of files which are not UTF-8, such as "shift_jis".
	// Without it they are skipped.
	Encoding string
}

// line is a line of a hunk. A removed one has the number of the next that remains.
type line struct {
	number int
	mark   byte
	text   string
}

func (h Hunk) lines() iter.Seq[line] {
	return func(yield func(line) bool) {
		number := h.Line
		for text := range strings.Lines(h.Text) {
			if !yield(line{number, text[0], strings.TrimSuffix(text[1:], "\n")}) {
				return
			}
			if text[0] != '-' {
				number++
			}
		}
	}
}
