package language

import (
	"strings"
	"testing"

	"github.com/shirabe-agent/shirabe"
)

func TestWhatShowsALanguage(t *testing.T) {
	for want, texts := range map[bool][]string{
		false: {
			"FBI", "FBI?", "2023", "New York Times", "Apple Inc.", "Bank of America", "iPhone 15 Pro", "net income", "Q3 FY2024",
			"日立製作所", "スターバックス", "https://example.com/a/b?c", "삼성전자", "",
		},
		true: {
			"What about 2023?", "Explain more.", "now in English please", "What does 経費 mean", "Et en 2023, combien ?",
			"FBIは？", "2023年はどう", "日当上限？", "请问去年的收入是多少？", "작년 매출은 얼마입니까", "А в прошлом году",
		},
	} {
		for _, text := range texts {
			if isShownBy(text) != want {
				t.Errorf("isShownBy(%q) = %v", text, !want)
			}
		}
	}
}

func TestNote(t *testing.T) {
	for _, tt := range []struct{ earlier, followUp, want string }{
		{"この報告書に出てくる機関は？", "FBI", "in Japanese"},
		{"この報告書に出てくる機関は？|CIA", "FBI", "in Japanese"},
		{"この報告書に出てくる機関は？", "What did the FBI find?", ""},
		{"この報告書に出てくる機関は？|What did they find?", "FBI", ""},
		{"What does the word すし mean here?", "日立", "of the earlier messages"},
		{"请问去年的收入是多少？", "FBI", "of the earlier messages"},
	} {
		earlier := new(shirabe.Result)
		for message := range strings.SplitSeq(tt.earlier, "|") {
			earlier.Steps = append(earlier.Steps, shirabe.Step{Kind: shirabe.StepMessage, Text: message})
			earlier.Task = message
		}
		if got := Note(earlier, tt.followUp); !strings.Contains(got, tt.want) || tt.want == "" && got != "" {
			t.Errorf("after %q, %q gets the note %q, want %q", tt.earlier, tt.followUp, got, tt.want)
		}
	}
}
