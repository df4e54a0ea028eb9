// Package suggest finds the command, flag or model that a mistyped name was meant for.
package suggest

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/models"
)

// Nearest returns the name that starts with typed, or else the one that is the
// fewest slips away from it, or "" if none is close.
func Nearest(typed string, names []string) string {
	if typed == "" {
		return ""
	}
	for _, name := range names {
		if strings.HasPrefix(name, typed) {
			return name
		}
	}
	// Cobra measures the distance only to the names of commands.
	parent := new(cobra.Command)
	for _, name := range names {
		parent.AddCommand(&cobra.Command{Use: name, Run: func(*cobra.Command, []string) {}})
	}
	mostSlips := min(2, len(typed)/2)
	for slips := range mostSlips + 1 {
		parent.SuggestionsMinimumDistance = slips
		if found := parent.SuggestionsFor(typed); len(found) > 0 {
			return found[0]
		}
	}
	return ""
}

// ModelIDs lists the models that are not retired, newest first.
func ModelIDs(table *models.Table) []string {
	var ids []string
	for _, m := range table.All() {
		if m.Status != models.Retired {
			ids = append(ids, m.ID)
		}
	}
	return ids
}

// Model returns the model that a wrong id, such as "opus", was meant for, or "".
func Model(id string) string {
	ids := ModelIDs(models.Builtin())
	if slices.Contains(ids, id) {
		return "" // the id is right, and this account lacks the model
	}
	typed := strings.NewReplacer(".", "-", " ", "-").Replace(strings.ToLower(id))
	for _, known := range ids {
		if strings.Contains(known, typed) {
			return known
		}
	}
	return Nearest(typed, ids)
}

// IsUnknownModel reports whether the API has said that there is no such model.
func IsUnknownModel(err error) bool {
	api, ok := errors.AsType[*shirabe.APIError](err)
	return ok && api.Type == "not_found_error" && strings.Contains(strings.ToLower(api.Message), "model")
}
