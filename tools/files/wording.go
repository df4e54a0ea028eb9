package files

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/shirabe-agent/shirabe"
)

// pageMark is how Claude is shown the page of a source.
const pageMark = "#page="

const maskedNote = "Keys, tokens and passwords are masked."

// place names a page as read_file takes it. Page 0 stands for a file without pages.
func place(location string, page int) string {
	if page == 0 {
		return location
	}
	return location + pageMark + strconv.Itoa(page)
}

func places(sources []shirabe.Source) []string {
	var names []string
	for _, s := range sources {
		names = append(names, place(s.Location, s.Page))
	}
	return names
}

// sentences joins those that are not empty.
func sentences(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(s string) bool { return s == "" }), " ")
}

// listSome names the first few, and counts the rest.
func listSome(names []string, most int) string {
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
