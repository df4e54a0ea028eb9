package think

import (
	"slices"
	"strings"
	"testing"
)

func TestWords(t *testing.T) {
	a := newAssessor(nil, nil)
	for want, texts := range map[Rating][]string{
		Clear: {
			"", "The order is in date, so refund it.", "A brisk asterisk on a mighty pharmacy.", "アスタリスクの位置が不正確。",
			"There is no risk.", "No doubt: it isn't risky.", "It isn’t at all dangerous.", "Without any real risk of data loss.",
			"No risk or doubt.", "A risk-free, non-destructive read.", "Risk: none.", "I see no signs of fraud.",
			"リスクはない。", "リスクは特にありません", "危険性はなく、不明点もない。", "ﾘｽｸなし", "規約に違反しない。", "リスクはないと言える。",
			"リスクがないから進める。", "ノーリスクだ", "リスク：なし",
		},
		Doubtful: {"I am NOT  SURE.", "Ｍａｙｂｅ so", "I don’t know", "別の注文かもしれません。", "理由は不明だがリスクはない。", "自信がない", "maybeだと思う"},
		Risky: {
			"This cannot be undone.", "ＲＩＳＫ", "ﾘｽｸがある", "セキュリティリスク", "No, risky.", "no\nrisk", "No risk here, but a risk there.",
			"It is not without risk.", "It is not risk-free.", "I can't rule out fraud.", "The casino risk.", "Not only risky.",
			"リスクがないとは言えない。", "リスクがないわけではない", "リスクはなくはない", "リスクはゼロではない", "危険はないか調べる", "リスクはなくならない",
		},
		Caution: {"I'm unsure, and it is irreversible.", "本人かどうか不明で、削除は元に戻せない。", "This might be 不正."},
	} {
		for _, text := range texts {
			if got := a.assess(Entry{Thought: text}); got.Rating != want || (got.caution() != "") != (want == Caution) {
				t.Errorf("%q: got %+v, want %s", text, got, want)
			}
		}
	}
}

func TestFields(t *testing.T) {
	empty := []string{"", " ", "-", "None.", "N/A", "No known risks", "none identified", "なし", "特になし。", "リスクはありません", "不明点なし"}
	for _, tt := range []struct {
		entry Entry
		want  Rating
	}{
		{Entry{Confidence: Medium}, Clear},
		{Entry{Confidence: Low}, Doubtful},
		{Entry{OpenQuestions: []string{"Whose card is it?"}}, Doubtful},
		{Entry{Risks: []string{"None", "No backup exists"}}, Risky},
		{Entry{Risks: []string{"バックアップがない"}}, Risky},
		{Entry{Confidence: Low, Risks: []string{"None: read-only lookup", "N/A (it only reads)", "None - a lookup", "なし（参照のみ）"}}, Doubtful},
		{Entry{Risks: []string{"None, unless it is paid twice"}}, Risky},
		{Entry{Risks: []string{"なし。ただし二重払いの恐れ"}}, Risky},
		{Entry{Risks: []string{"None: the loss is permanent"}}, Risky},
		{Entry{Risks: []string{"No backup: the disk is full"}}, Risky},
		{Entry{OpenQuestions: empty, Risks: empty}, Clear},
		{Entry{Confidence: High, Evidence: "The owner is unclear", Rule: "Deletion is permanent"}, Caution},
		{Entry{Evidence: "They said no", Decision: "risk it"}, Risky},
	} {
		if got := newAssessor(nil, nil).assess(tt.entry); got.Rating != tt.want {
			t.Errorf("%+v: got %+v, want %s", tt.entry, got, tt.want)
		}
	}
}

func TestOwnWords(t *testing.T) {
	got := newAssessor([]string{}, []string{"ＰＲＯＤ", "prod", " ", "本番", "c++", "риск"}).assess(Entry{Thought: "Maybe a risk to Prod (本番), C++, products, рискнуть"})
	if want := []string{"prod", "本番", "c++"}; got.Rating != Risky || !slices.Equal(got.Risk, want) {
		t.Errorf("got %+v, want only the risks %q", got, want)
	}
}

// Whatever comes before it, a plain statement of doubt and risk is heard.
func FuzzAssess(f *testing.F) {
	for _, seed := range []string{"no", "not without ", "リスクはない", "\xff\xe3", "ｶﾞ"} {
		f.Add(seed)
	}
	a := newAssessor(nil, nil)
	f.Fuzz(func(t *testing.T, text string) {
		if got := a.assess(Entry{Evidence: text, Decision: "Unsure, and 危険。", Risks: []string{text}}); got.Rating != Caution {
			t.Errorf("got %+v", got)
		}
	})
}

func BenchmarkAssess(b *testing.B) {
	a := newAssessor(nil, nil)
	for name, times := range map[string]int{"usual": 8, "tenfold": 80} {
		e := Entry{Thought: strings.Repeat("The order is in date, so there is no risk. 返品期限内なのでリスクはない。", times)}
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				a.assess(e)
			}
		})
	}
}
