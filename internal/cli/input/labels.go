package input

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/shirabe-agent/shirabe/agents/classify"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/extract"
	"github.com/shirabe-agent/shirabe/internal/table"
	"github.com/shirabe-agent/shirabe/internal/textfile"
)

// Labels returns the labels of each value of --labels.
func Labels(ctx context.Context, values []string, encoding string) ([]classify.Label, error) {
	if len(values) == 0 {
		return nil, exit.Usage("give the labels, as --labels billing,shipping or --labels @FILE")
	}
	var labels []classify.Label
	for _, value := range values {
		more, err := labelsOf(ctx, value, encoding)
		if err != nil {
			return nil, err
		}
		labels = append(labels, more...)
	}
	return labels, nil
}

// labelsOf reads a list of names, or the file that follows an @.
func labelsOf(ctx context.Context, value, encoding string) ([]classify.Label, error) {
	if path, inFile := strings.CutPrefix(value, "@"); inFile {
		data, err := textfile.ReadBytes(path)
		if err != nil {
			return nil, exit.Usage("%w", err)
		}
		labels, err := parseLabels(ctx, path, data, encoding)
		if err != nil {
			return nil, exit.Usage("%s: %w", path, err)
		}
		return labels, nil
	}
	if _, err := textfile.ReadBytes(value); err == nil && filepath.Ext(value) != "" {
		return nil, exit.Usage("to read labels from a file, write --labels @%s", value)
	}
	var labels []classify.Label
	for _, name := range splitList(value) {
		labels = append(labels, classify.Label{Name: withoutBullet(name)})
	}
	return labels, nil
}

// withoutBullet drops the mark that an item brings from a list in a document. A
// dash or the like is one only before a space, since "-1" can be a label.
func withoutBullet(item string) string {
	first, size := utf8.DecodeRuneInString(item)
	rest := strings.TrimSpace(item[size:])
	spaced := !strings.HasPrefix(item[size:], rest)
	isBullet := strings.ContainsRune("•◦‣▪・･●\uf0b7", first) || spaced && strings.ContainsRune("-*+–—－＊○■□◆◇", first)
	if !isBullet || rest == "" {
		return item
	}
	return rest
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

// cutDescription splits "name: description". It leaves a name such as "area:billing"
// whole, since no space follows its colon.
func cutDescription(s string) (name, description string) {
	for i, r := range s {
		if r == '：' || r == '\t' || strings.HasPrefix(s[i:], ": ") {
			return strings.TrimSpace(s[:i]), strings.TrimSpace(s[i+len(string(r)):])
		}
	}
	return s, ""
}

// Fields returns the questions of each value of --field.
func Fields(values []string) (fields []classify.Field, err error) {
	for _, value := range values {
		name, rest, ok := strings.Cut(value, "=")
		if !ok {
			return nil, exit.Usage("--field %q lists no values; write it as urgent=yes,no", value)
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
			name, description := cutDescription(withoutBullet(line))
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
	nameColumn, err := t.FirstColumn(names...)
	if err != nil {
		return nil, err
	}
	descriptionColumn, err := t.FirstColumn("description", "説明")
	if err != nil {
		return nil, err
	}
	exampleColumn, err := t.FirstColumn("example", "examples", "例")
	if err != nil {
		return nil, err
	}
	if nameColumn < 0 {
		return nil, fmt.Errorf("a table of labels needs a header with label, and if you like description and example; it has %s", t.Names())
	}
	// A label has a row for each of its examples.
	index := map[string]int{}
	for _, row := range t.Rows {
		cell := func(column int) string { return strings.TrimSpace(row.Cell(column)) }
		name := withoutBullet(cell(nameColumn))
		if _, seen := index[name]; !seen {
			index[name] = len(labels)
			labels = append(labels, classify.Label{Name: name})
		}
		label := &labels[index[name]]
		label.Description = cmp.Or(label.Description, cell(descriptionColumn))
		if example := cell(exampleColumn); example != "" {
			label.Examples = append(label.Examples, example)
		}
	}
	return labels, nil
}

// labelsInYAML reads a list of labels, or a map from their names.
func labelsInYAML(text string) ([]classify.Label, error) {
	var doc yaml.Node
	if err := yaml.Unmarshal([]byte(text), &doc); err != nil {
		return nil, err
	}
	if len(doc.Content) == 0 || doc.Content[0].Kind == yaml.ScalarNode {
		return nil, errors.New("want a list of labels, each a name or {name, description, examples}")
	}
	root := doc.Content[0]
	var labels []classify.Label
	if root.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(root.Content, 2) {
			label := classify.Label{Name: pair[0].Value}
			if err := decodeLabel(pair[1], &label, &label.Description); err != nil {
				return nil, err
			}
			labels = append(labels, label)
		}
		return labels, nil
	}
	for _, item := range root.Content {
		var label classify.Label
		if err := decodeLabel(item, &label, &label.Name); err != nil {
			return nil, err
		}
		labels = append(labels, label)
	}
	return labels, nil
}

// decodeLabel reads a mapping into label, or plain text into one of its fields.
func decodeLabel(n *yaml.Node, label *classify.Label, text *string) (err error) {
	if n.Kind == yaml.ScalarNode {
		err = n.Decode(text)
	} else {
		err = n.Load(label, yaml.WithKnownFields())
	}
	if err != nil {
		return fmt.Errorf("line %d: a label has a name, a description and a list of examples, and no more: %w", n.Line, err)
	}
	return nil
}
