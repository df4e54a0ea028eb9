//go:build ruleguard

// Package lint holds the project's own rules for golangci-lint, which reads this
// file as its configuration says.
package lint

import "github.com/quasilyte/go-ruleguard/dsl"

// hiddenAssignment relies on this: a simple statement whose parent is an if or a
// switch can only be in its header.
func hiddenAssignment(m dsl.Matcher) {
	m.Match(`$*_ = $*_`, `$_ += $_`, `$_ -= $_`, `$_ *= $_`, `$_ /= $_`, `$_ |= $_`, `$_++`, `$_--`).
		Where(m["$$"].Node.Parent().Is("IfStmt") || m["$$"].Node.Parent().Is("SwitchStmt") || m["$$"].Node.Parent().Is("TypeSwitchStmt")).
		Report("give this step a line of its own: a header may only declare")
}

func eagerErrors(m dsl.Matcher) {
	m.Match(`cmp.Or($*_, $_, $later($*_), $*_)`).
		Where(m["$$"].Type.Is("error") && !m["later"].Text.Matches(`^(fmt\.Errorf|errors\.New|context\.Cause|\w+\.Err)$`)).
		Report("cmp.Or calls $later even after an earlier error: check each step in turn")
}
