package servecmd

import (
	"strings"

	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/server"
)

// parseCollections reads the values of --collection. The path comes last, so that it
// can have any character.
func parseCollections(values []string) (collections []server.Collection, err error) {
	for _, value := range values {
		offer, dir, _ := strings.Cut(value, "=")
		tenants, name, _ := strings.Cut(offer, ":")
		if tenants == "" || name == "" || dir == "" {
			return nil, exit.Usage("--collection %s: give tenants, a name and a folder, as in %s:Handbook=./handbook", value, server.DefaultTenant)
		}
		c := server.Collection{Name: name, Dir: dir}
		for tenant := range strings.SplitSeq(tenants, ",") {
			c.Tenants = append(c.Tenants, strings.TrimSpace(tenant))
		}
		collections = append(collections, c)
	}
	return collections, nil
}
