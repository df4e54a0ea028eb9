package review

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// readObjects calls visit with the content of each of the names, such as
// "main:go.mod", that is a file in the repository. Git runs no filter on them, so
// they are exactly as committed. A link stands for its target in the same commit.
func readObjects(ctx context.Context, dir string, names []string, visit func(index int, content *io.LimitedReader) error) error {
	var input strings.Builder
	for _, name := range names {
		input.WriteString(strings.ReplaceAll(name, "\n", "?") + "\n")
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	cmd, stderr := git(ctx, dir, "cat-file", "--batch", "--follow-symlinks", "--buffer")
	cmd.Stdin = strings.NewReader(input.String())
	output, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	readErr := scanObjects(bufio.NewReader(output), len(names), visit)
	if readErr != nil {
		stop()
	}
	if err := cmd.Wait(); err != nil {
		return errors.Join(readErr, gitError(err, stderr))
	}
	return readErr
}

func scanObjects(output *bufio.Reader, count int, visit func(int, *io.LimitedReader) error) error {
	for i := range count {
		header, err := output.ReadString('\n')
		if err != nil {
			return fmt.Errorf("reading files from git: %w", err)
		}
		// The header ends in the size of what follows, or in a word such as "missing".
		words := strings.Split(strings.TrimSuffix(header, "\n"), " ")
		size, err := strconv.ParseInt(words[len(words)-1], 10, 64)
		if err != nil {
			continue
		}
		content := &io.LimitedReader{R: output, N: size}
		if len(words) == 3 && words[1] == "blob" {
			if err := visit(i, content); err != nil {
				return err
			}
		}
		if _, err := io.CopyN(io.Discard, output, content.N+int64(len("\n"))); err != nil {
			return fmt.Errorf("reading files from git: %w", err)
		}
	}
	return nil
}

// filesAt returns the start of those of the paths that a commit has.
func filesAt(ctx context.Context, dir, commit string, paths []string, limit int64) (map[string]string, error) {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = commit + ":" + path
	}
	texts := map[string]string{}
	err := readObjects(ctx, dir, names, func(i int, content *io.LimitedReader) error {
		data, err := io.ReadAll(io.LimitReader(content, limit))
		texts[paths[i]] = string(data)
		return err
	})
	return texts, err
}
