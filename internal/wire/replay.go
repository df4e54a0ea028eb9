package wire

import "slices"

// Unreplayable lists, by index, the blocks of a reply that must not be sent
// back. It is the only place where anything is left out of a reply. Calls that
// will never be answered, given the stop reason, are among them.
func Unreplayable(blocks []Block, stop string) (omit []int) {
	goesOn := stop == "tool_use" || stop == "pause_turn"
	handover := -1
	answered := map[string]bool{}
	for i, b := range blocks {
		if b.Type == typeFallback {
			handover = i
		} else if id := b.ServerResult(); id != "" {
			answered[id] = true
		}
	}
	last := true // no later block is kept
	for i, b := range slices.Backward(blocks) {
		declined := i < handover
		var drop bool
		switch {
		case b.Type == TypeText:
			drop = Blank(b.Text())
		case b.Type == TypeToolUse:
			drop = declined || stop != "tool_use"
		case b.Thinks():
			drop = declined || last
		case b.Type == "connector_text":
			drop = declined
		case b.ServerCall() != "":
			drop = (declined || !goesOn) && !answered[b.ServerCall()]
		}
		if drop {
			omit = append(omit, i)
		}
		last = last && drop
	}
	slices.Reverse(omit)
	return omit
}

// Replayable returns the blocks that are not [Unreplayable].
func Replayable(blocks []Block, stop string) []Block {
	return Without(blocks, Unreplayable(blocks, stop))
}

// Without returns blocks less those at the given indexes, which are in order.
func Without(blocks []Block, omit []int) []Block {
	if len(omit) == 0 {
		return blocks
	}
	kept := make([]Block, 0, len(blocks))
	for i, b := range blocks {
		if _, found := slices.BinarySearch(omit, i); !found {
			kept = append(kept, b)
		}
	}
	return kept
}
