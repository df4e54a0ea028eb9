//go:build ruleguard

package main

// The linter needs this module to read the rules in internal/lint.
import _ "github.com/quasilyte/go-ruleguard/dsl"
