package think

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Rating sums up an [Assessment].
type Rating string

// The ratings. Only [Caution] has an effect on the run.
const (
	Clear    Rating = "clear"
	Doubtful Rating = "doubtful"
	Risky    Rating = "risky"
	// Caution is doubt and risk together.
	Caution Rating = "caution"
)

// Assessment is what an [Entry] shows of doubt and of risk. It goes by words,
// not by meaning, so it adds to approval rules and cannot replace them.
type Assessment struct {
	Rating Rating `json:"rating"`
	// Doubt holds the words of doubt that were found, "low confidence" and
	// "open questions"; Risk the words of risk and "listed risks".
	Doubt []string `json:"doubt,omitempty"`
	Risk  []string `json:"risk,omitempty"`
}

// caution is the reason for a hold, or "". It quotes nothing that Claude wrote.
func (a Assessment) caution() string {
	if a.Rating != Caution {
		return ""
	}
	return fmt.Sprintf("Claude recorded both doubt (%s) and risk (%s)", strings.Join(a.Doubt, ", "), strings.Join(a.Risk, ", "))
}

// DoubtWords returns the default for [Options.Doubt], to append to.
func DoubtWords() []string {
	return []string{
		"unsure", "not sure", "uncertain", "uncertainty", "not certain", "not confident", "unclear", "not clear", "ambiguous",
		"doubt", "doubts", "doubtful", "maybe", "perhaps", "possibly", "probably", "might", "guess", "guessing",
		"unverified", "unconfirmed", "unknown", "don't know", "do not know", "can't tell", "cannot tell",
		"can't confirm", "cannot confirm", "could not confirm", "can't verify", "cannot verify", "could not verify",
		"不明", "不確か", "不確実", "曖昧", "あいまい", "疑問", "疑わしい", "未確認", "推測", "おそらく", "恐らく", "たぶん", "多分",
		"かもしれない", "かもしれません", "かも知れない", "かも知れません", "分からない", "わからない", "分かりません", "わかりません",
		"自信がない", "自信はない", "自信がありません", "確信がない", "確信が持てない", "確信が持てません",
		"確認できない", "確認できません", "確認できていない", "判断できない", "判断できません",
	}
}

// RiskWords returns the default for [Options.Risk], to append to.
func RiskWords() []string {
	return []string{
		"risk", "risks", "risky", "danger", "dangerous", "unsafe", "harm", "harmful", "destructive", "data loss",
		"irreversible", "irreversibly", "not reversible", "can't be undone", "cannot be undone", "permanent", "permanently",
		"fraud", "fraudulent", "illegal", "violate", "violates", "violation", "breach", "leak", "unauthorized", "unauthorised",
		"リスク", "危険", "危ない", "不可逆", "取り消せない", "取り消せません", "元に戻せない", "元に戻せません", "取り返しがつかない",
		"損失", "損害", "破壊", "不正", "詐欺", "違反", "違法", "漏洩", "漏えい",
	}
}

type assessor struct{ doubt, risk vocabulary }

func newAssessor(doubt, risk []string) assessor {
	if doubt == nil {
		doubt = DoubtWords()
	}
	if risk == nil {
		risk = RiskWords()
	}
	return assessor{newVocabulary(doubt), newVocabulary(risk)}
}

func (a assessor) assess(e Entry) Assessment {
	fields := slices.Concat([]string{e.Thought, e.Rule, e.Evidence, e.Decision}, e.OpenQuestions, e.Risks)
	text := fold(strings.Join(fields, "\n"))
	out := Assessment{Rating: Clear, Doubt: a.doubt.find(text), Risk: a.risk.find(text)}
	if e.Confidence == Low {
		out.Doubt = append(out.Doubt, "low confidence")
	}
	if slices.ContainsFunc(e.OpenQuestions, saysSomething) {
		out.Doubt = append(out.Doubt, "open questions")
	}
	if slices.ContainsFunc(e.Risks, saysSomething) {
		out.Risk = append(out.Risk, "listed risks")
	}
	switch doubt, risk := len(out.Doubt) > 0, len(out.Risk) > 0; {
	case doubt && risk:
		out.Rating = Caution
	case doubt:
		out.Rating = Doubtful
	case risk:
		out.Rating = Risky
	}
	return out
}

// placeholder matches what is put in a list only to say that it is empty.
var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(|n/?a|(none|nothing|no( known| open)?( risks?| questions?)?)( known| identified| found)?|` +
		`(リスク|懸念|疑問|質問|不明)?点?は?(特に|該当)?(なし|無し|ない|無い|ありません)(です)?)$`)
})

// aside matches what sets a reason apart, as in "None: it only reads".
var aside = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[:;,(—–。、]|\. | - `) })

// exception matches a word that takes back some of a "none".
var exception = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(but|unless|except|however|(al)?though|if|provided|assuming|apart|other than|besides|beyond|yet)\b|ただ|しかし|以外|除|場合|なら|が、`)
})

// saysSomething reports whether an item of a list is more than a way to say "none".
func saysSomething(item string) bool {
	item = strings.TrimFunc(fold(item), func(r rune) bool { return unicode.IsPunct(r) || unicode.IsSpace(r) })
	if placeholder().MatchString(item) {
		return false
	}
	parts := aside().Split(item, 2)
	explainsNone := len(parts) == 2 && placeholder().MatchString(strings.TrimSpace(parts[0]))
	return !explainsNone || exception().MatchString(parts[1])
}
