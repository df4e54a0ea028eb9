package main

import (
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe/internal/shared"
)

func TestWrongFiguresAreFlaggedAndRightSentencesAreNot(t *testing.T) {
	scores, err := measure(t.Context(), shared.Path(t, "corpora", "claims"))
	if err != nil {
		t.Fatal(err)
	}
	var wrong score
	for _, kind := range []string{"row", "column", "unit", "invented"} {
		wrong.tried += scores[kind].tried
		wrong.flagged += scores[kind].flagged
	}
	if 4*wrong.flagged < 3*wrong.tried {
		t.Errorf("%d of %d wrong figures were flagged, want three in four", wrong.flagged, wrong.tried)
	}
	if right := scores["right"]; 50*right.flagged > right.tried {
		t.Errorf("over 2%% of %d right sentences were flagged:\n%s", right.tried, strings.Join(right.mistakes, "\n"))
	}
}

func TestTheJudgeAddsAtMostATenth(t *testing.T) {
	share, err := judgeShare(t.Context(), shared.Path(t, "corpora", "claims"), 2)
	if err != nil || share <= 0 || share > 0.1 {
		t.Errorf("the judge adds %.1f%%, with the error %v", 100*share, err)
	}
}
