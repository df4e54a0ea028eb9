package table

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The usual names of a column of text and of one that goes with it, the
// likeliest first.
const (
	bodyNames = "text body message inquiry enquiry question content description feedback review comment " +
		"本文 お問い合わせ内容 問い合わせ内容 お問合せ内容 問合せ内容 お問い合わせ 問い合わせ 質問内容 質問 内容 テキスト メッセージ コメント"
	subjectNames = "subject title 件名 タイトル"
)

// TextNames returns the names that [Table.TextColumns] knows, for [Options.Likely].
func TextNames() []string { return strings.Fields(bodyNames + " " + subjectNames) }

// TextColumns returns the named columns. With no names it returns the only
// column, or one with a usual name such as "body" after any subject.
func (t *Table) TextColumns(names []string) (columns []int, err error) {
	for _, name := range names {
		column, err := t.Column(name)
		if err != nil {
			return nil, err
		}
		columns = append(columns, column)
	}
	if len(columns) > 0 {
		return columns, nil
	}
	if len(t.Header) == 1 {
		return []int{0}, nil
	}
	subject, subjectErr := t.FirstColumn(strings.Fields(subjectNames)...)
	body, bodyErr := t.FirstColumn(strings.Fields(bodyNames)...)
	columns = slices.DeleteFunc([]int{subject, body}, func(column int) bool { return column < 0 })
	if body < 0 && bodyErr == nil {
		return nil, fmt.Errorf("say which column has the text with --column; the columns are %s", t.Names())
	}
	return columns, cmp.Or(bodyErr, subjectErr)
}

// FirstColumn returns the column of the first of the names that t has, or -1.
func (t *Table) FirstColumn(names ...string) (int, error) {
	for _, name := range names {
		if column, err := t.Column(name); !errors.Is(err, errNoColumn) {
			return column, err
		}
	}
	return -1, nil
}

// Text returns what a row has in the columns. Of several, each is under its name.
func (t *Table) Text(row Row, columns []int) string {
	if len(columns) == 1 {
		return strings.TrimSpace(row.Cell(columns[0]))
	}
	var lines []string
	for _, column := range columns {
		if cell := strings.TrimSpace(row.Cell(column)); cell != "" {
			lines = append(lines, t.Header[column]+": "+cell)
		}
	}
	return strings.Join(lines, "\n")
}
