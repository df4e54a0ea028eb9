package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/shirabe-agent/shirabe/agents/classify"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/table"
	"github.com/shirabe-agent/shirabe/internal/textfile"
)

// readLabels returns the labels of each value of --labels.
func readLabels(ctx context.Context, values []string, encoding string) (labels []classify.Label, err error) {
	if len(values) == 0 {
		return nil, usage("give the labels, as --labels billing,shipping or --labels @FILE")
	}
	for _, value := range values {
		path, inFile := strings.CutPrefix(value, "@")
		if !inFile {
			if _, err := textfile.ReadBytes(value); err == nil && filepath.Ext(value) != "" {
				return nil, usage("to read labels from a file, write --labels @%s", value)
			}
			for _, name := range splitList(value) {
				labels = append(labels, classify.Label{Name: name})
			}
			continue
		}
		data, err := textfile.ReadBytes(path)
		if err != nil {
			return nil, usageError{err}
		}
		more, err := parseLabels(ctx, path, data, encoding)
		if err != nil {
			return nil, usage("%s: %w", path, err)
		}
		labels = append(labels, more...)
	}
	return labels, nil
}

// splitList splits at commas, Japanese ones too if there is no other.
func splitList(list string) (items []string) {
	if !strings.Contains(list, ",") {
		list = strings.NewReplacer("、", ",", "，", ",").Replace(list)
	}
	for item := range strings.SplitSeq(list, ",") {
		item = strings.TrimSpace(item)
		if item != "" {
			items = append(items, item)
		}
	}
	return items
}

// cutDescription leaves a name such as "area:billing" whole.
func cutDescription(s string) (name, description string) {
	for i, r := range s {
		if r == '：' || r == '\t' || strings.HasPrefix(s[i:], ": ") {
			return strings.TrimSpace(s[:i]), strings.TrimSpace(s[i+len(string(r)):])
		}
	}
	return s, ""
}

func parseFields(values []string) (fields []classify.Field, err error) {
	for _, value := range values {
		name, rest, ok := strings.Cut(value, "=")
		if !ok {
			return nil, usage("--field %q lists no values; write it as urgent=yes,no", value)
		}
		list, description := cutDescription(rest)
		fields = append(fields, classify.Field{Name: strings.TrimSpace(name), Description: description, Values: splitList(list)})
	}
	return fields, nil
}

func parseLabels(ctx context.Context, path string, data []byte, encoding string) (labels []classify.Label, err error) {
	if table.FormatOf(path) != "" {
		return labelsInTable(ctx, data, encoding)
	}
	text, err := extract.Text(data, encoding)
	if err != nil {
		return nil, err
	}
	if slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))) {
		return labelsInYAML(text)
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			name, description := cutDescription(line)
			labels = append(labels, classify.Label{Name: name, Description: description})
		}
	}
	return labels, nil
}

func labelsInTable(ctx context.Context, data []byte, encoding string) (labels []classify.Label, err error) {
	names := []string{"label", "name", "ラベル", "名前"}
	t, err := table.Read(ctx, bytes.NewReader(data), table.Options{Encoding: encoding, Likely: names})
	if err != nil {
		return nil, err
	}
	name, nameErr := t.FirstColumn(names...)
	description, descriptionErr := t.FirstColumn("description", "説明")
	example, exampleErr := t.FirstColumn("example", "examples", "例")
	if err := cmp.Or(nameErr, descriptionErr, exampleErr); err != nil {
		return nil, err
	} else if name < 0 {
		return nil, fmt.Errorf("a table of labels needs a header with label, and if you like description and example; it has %s", t.Names())
	}
	index := map[string]int{}
	for _, row := range t.Rows {
		cell := func(column int) string { return strings.TrimSpace(row.Cell(column)) }
		if _, seen := index[cell(name)]; !seen {
			index[cell(name)], labels = len(labels), append(labels, classify.Label{Name: cell(name)})
		}
		l := &labels[index[cell(name)]]
		l.Description = cmp.Or(l.Description, cell(description))
		if cell(example) != "" {
			l.Examples = append(l.Examples, cell(example))
		}
	}
	return labels, nil
}

// labelsInYAML reads a list of labels, or a map from their names.
func labelsInYAML(text string) (labels []classify.Label, err error) {
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(text), &doc); err != nil {
		return nil, err
	}
	if len(doc.Content) == 0 || doc.Content[0].Kind == yaml.ScalarNode {
		return nil, errors.New("want a list of labels, each a name or {name, description, examples}")
	}
	root := doc.Content[0]
	for nodes := root.Content; len(nodes) > 0; nodes = nodes[1:] {
		var l classify.Label
		plain := &l.Name
		if root.Kind == yaml.MappingNode {
			l.Name, plain, nodes = nodes[0].Value, &l.Description, nodes[1:]
		}
		n := nodes[0]
		if n.Kind == yaml.ScalarNode {
			err = n.Decode(plain)
		} else {
			err = n.Load(&l, yaml.WithKnownFields())
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: a label has a name, a description and a list of examples, and no more: %w", n.Line, err)
		}
		labels = append(labels, l)
	}
	return labels, nil
}
