package support

import (
	"slices"
	"strings"
	"unicode"

	"github.com/shirabe-agent/shirabe"
)

// Notice tells the customer of a run that a decision is pending and, if unread is
// set, that their latest message was not taken. The words are fixed, so that they
// promise nothing.
//
// It has English, Japanese, Chinese, Korean, Spanish, French, German and
// Portuguese. The language is that of lang, a code such as "fr" or "pt-BR". With
// no lang it is told from the script of the customer's messages, which makes it
// English for all that are in Latin letters.
func Notice(res *shirabe.Result, lang string, unread bool) string {
	lang = strings.ReplaceAll(strings.ToLower(lang), "_", "-")
	lang, _, _ = strings.Cut(lang, "-") // the region does not matter
	if lang == "" {
		lang = languageOf(res)
	}
	pending, again := words(lang)
	if unread {
		return pending + "\n" + again
	}
	return pending
}

func words(lang string) (pending, again string) {
	switch lang {
	case "ja", "japanese", "日本語":
		return "ご依頼の件は、担当者による確認が必要です。現時点ではまだ結果は決まっておりません。確認が済むまでお待ちください。",
			"恐れ入りますが、ただいまのメッセージはお受けできておりません。確認が済みましたら、もう一度お送りください。"
	case "zh":
		return "您的请求需要工作人员审核，目前尚未作出决定，请稍候。",
			"您刚才的消息未被受理，请在审核结束后重新发送。"
	case "ko":
		return "요청하신 내용은 담당자의 확인이 필요합니다. 아직 결정된 사항은 없으니 확인이 끝날 때까지 기다려 주세요.",
			"방금 보내신 메시지는 접수되지 않았습니다. 확인이 끝난 뒤 다시 보내 주세요."
	case "es":
		return "Una persona de nuestro equipo debe revisar su solicitud. La decisión está pendiente.",
			"No hemos podido atender su último mensaje. Envíelo de nuevo cuando haya una decisión."
	case "fr":
		return "Un membre de notre équipe doit examiner votre demande. La décision est en attente.",
			"Votre dernier message n’a pas été pris en compte. Merci de le renvoyer une fois la décision prise."
	case "de":
		return "Ihre Anfrage muss von unserem Team geprüft werden. Die Entscheidung steht noch aus.",
			"Ihre letzte Nachricht wurde nicht angenommen. Bitte senden Sie sie nach der Entscheidung erneut."
	case "pt":
		return "O seu pedido precisa ser analisado pela nossa equipe. A decisão está pendente.",
			"A sua última mensagem não foi registrada. Envie-a novamente após a decisão."
	}
	return "A member of our staff needs to review your request. A decision is pending, and nothing has been decided yet.",
		"We could not take your latest message. Please send it again once the decision has been made."
}

// chineseOnly are characters that are common in a Chinese request, and rare or
// unknown in a Japanese one.
const chineseOnly = "我你您们們请这這吗嗎订单货钱给款"

// languageOf goes by the latest message that is more than an order number, a
// name or a word of assent.
func languageOf(res *shirabe.Result) string {
	guess := "en"
	for _, step := range slices.Backward(res.Steps) {
		if step.Kind != shirabe.StepMessage {
			continue
		}
		kana := count(step.Text, unicode.Hiragana, unicode.Katakana)
		hangul := count(step.Text, unicode.Hangul)
		han := count(step.Text, unicode.Han)
		latinWords := len(strings.FieldsFunc(step.Text, func(r rune) bool { return !unicode.Is(unicode.Latin, r) }))
		switch {
		case latinWords > 3 && 2*latinWords > kana+hangul+han:
			return "en"
		case hangul > 0:
			return "ko"
		case kana > 0:
			return "ja"
		case strings.ContainsAny(step.Text, chineseOnly):
			return "zh"
		case han > 0:
			guess = "ja" // such as 返金希望
		}
	}
	return guess
}

func count(text string, scripts ...*unicode.RangeTable) (n int) {
	for _, r := range text {
		if unicode.In(r, scripts...) {
			n++
		}
	}
	return n
}
