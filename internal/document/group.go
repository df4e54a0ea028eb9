package document

import "strings"

// EndsGroup reports whether a row's label is the total of a group of rows, as "Total
// current assets" is of "Current assets:". The rows below it are not in that group.
func EndsGroup(label, group string) bool {
	group = strings.ToLower(strings.TrimRight(group, ":： "))
	before, after, isNamed := strings.Cut(strings.ToLower(label), group)
	return group != "" && isNamed && (strings.HasPrefix(before, "total") || strings.HasSuffix(after, "計"))
}
