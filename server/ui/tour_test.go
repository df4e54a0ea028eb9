package ui_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/shirabe-agent/shirabe"
	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/store"
)

var screenshots = flag.String("screenshots", "", "write a picture of every view, in each language, width and colour scheme, to this `folder`")

func TestTheJapanesePageHasNoEnglishAndFitsAPhone(t *testing.T) {
	tour(t, "ja", func(p *tab, view string) {
		p.wantNoEnglish()
		if over := eval[int](p, "document.documentElement.scrollWidth - document.documentElement.clientWidth"); over > 0 {
			t.Errorf("%s is %d pixels too wide", view, over)
		}
	})
}

func TestScreenshots(t *testing.T) {
	if *screenshots == "" {
		t.Skip("pass -screenshots FOLDER to write the pictures")
	}
	must(t, os.MkdirAll(*screenshots, 0o750))
	for _, language := range []string{"en", "ja"} {
		t.Run(language, func(t *testing.T) {
			tour(t, language, func(p *tab, view string) {
				p.photograph(view+"-"+language+"-desktop", 1360, 850)
				p.photograph(view+"-"+language+"-phone", 390, 800)
			})
		})
	}
}

// photograph writes the whole page on a screen of some size, in light and in dark.
func (p *tab) photograph(name string, width, height int64) {
	p.t.Helper()
	const tallest = 2400
	resize := func(height int64) {
		screen := emulation.SetDeviceMetricsOverrideParams{Width: width, Height: height, DeviceScaleFactor: 1, Mobile: width < 600}
		_, err := chromedp.Call(p.ctx, emulation.SetDeviceMetricsOverride, screen)
		must(p.t, err)
	}
	resize(height)
	p.do(chromedp.MouseEvent("mouseMoved", 0, 0))
	whole := eval[int64](p, `new Promise((resolve) => requestAnimationFrame(() => setTimeout(() => resolve(all("main")[0].offsetTop + all("main > *").pop().offsetHeight))))`)
	resize(min(max(height, whole), tallest))
	for _, scheme := range []string{"light", "dark"} {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
		must(p.t, err)
		picture, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
		must(p.t, err)
		must(p.t, os.WriteFile(filepath.Join(*screenshots, name+"-"+scheme+".png"), picture, 0o600))
	}
}

// A desk is what a fictional ferry company asks and is told, in one language.
type desk struct {
	tenant, user, travel, safety, rulesFile, notesFile string
	hotelRule, mealRule                                string
	question, thought, query, hotelClaim, mealClaim    string
	longQuestion, costly, unfinished                   string
	refund, injury, reason, summary, reply             string
}

var desks = map[string]desk{
	"en": {
		tenant: "Example Ferries", user: "operations", travel: "Travel and expenses", safety: "Safety manuals",
		rulesFile: "Travel policy.md", notesFile: "Port agent's notes.txt",
		hotelRule:  "Crew who stay ashore between sailings may spend up to $150 a night on a hotel.",
		mealRule:   "The meal allowance is $40 a day, and needs no receipt.",
		question:   "What may crew spend on a night ashore?",
		thought:    "The travel policy should give the limits for hotels and for meals.",
		query:      "hotel meal allowance",
		hotelClaim: "Crew may spend up to $150 a night on a hotel. ", mealClaim: "They also get $40 a day for meals, without receipts.",
		longQuestion: "The night sailing on the 14th was cancelled because of the storm, and six of the deck crew had to stay in the port for two nights. " +
			"The usual hotel was full, so they booked one that cost more than the limit, and took taxis both ways. " +
			"Which of these costs can we pay back, who has to approve the part above the limit, and by when must they claim it?",
		costly: "Check every booking from last month for a double charge.", unfinished: "I checked the first bookings and found no double charge. The rest are unchecked.",
		refund: "My crossing on Friday was three hours late. Please refund it.",
		injury: "I slipped on the ramp while boarding and hurt my wrist.",
		reason: "The customer reports an injury on board.", summary: "Slipped on the car ramp before Friday's 18:30 sailing, and asks who pays for treatment. Nothing has been promised.",
		reply: "I am sorry to hear that. A member of staff will take over and contact you today.",
	},
	"ja": {
		tenant: "みなと汽船", user: "運航管理部", travel: "出張・経費", safety: "安全管理規程",
		rulesFile: "出張旅費規程.md", notesFile: "代理店からの連絡.txt",
		hotelRule:  "乗組員が寄港地で宿泊する場合、宿泊費は1泊12,000円を上限とする。",
		mealRule:   "日当は1日3,000円とし、領収書の提出を要しない。",
		question:   "寄港地で泊まるとき、乗組員はいくらまで使えますか？",
		thought:    "宿泊費と日当の上限は、出張旅費規程に書かれているはずです。",
		query:      "宿泊費 日当",
		hotelClaim: "宿泊費は1泊12,000円まで認められます。", mealClaim: "このほかに日当が1日3,000円支給され、領収書は不要です。",
		longQuestion: "14日の夜行便が荒天で欠航し、甲板部の6名が寄港地に2泊することになりました。いつものホテルが満室だったため上限を超える宿を取り、往復にはタクシーを使っています。" +
			"このうち精算できる費用はどれか、上限を超えた分は誰の承認が必要か、申請の期限はいつかを教えてください。",
		costly: "先月の予約に二重請求がないか、すべて確認してください。", unfinished: "確認できた範囲では二重請求はありませんでした。残りの予約は未確認です。",
		refund: "金曜日の便が3時間遅れました。返金をお願いします。",
		injury: "乗船するときにスロープで滑って、手首を痛めました。",
		reason: "船内でのけがの申し出があったため。", summary: "金曜18時30分発の便に乗る際、車両用スロープで転倒。治療費の負担について問い合わせあり。補償の約束はしていません。",
		reply: "おけがをされたとのこと、申し訳ございません。本日中に担当者からご連絡いたします。",
	},
}

func (d *desk) claude() *ct.Server {
	replies := map[string][]ct.Reply{
		d.question: {
			ct.Turn(ct.Thinking(d.thought), ct.ToolUse("search_files", `{"query":"`+d.query+`"}`)),
			ct.Turn(ct.Cite(d.hotelClaim, d.hotelRule), ct.Cite(d.mealClaim, d.mealRule)),
			overloaded(),
		},
		d.longQuestion: {ct.Turn(ct.Thinking(d.thought), ct.ToolUse("search_files", `{"query":"`+d.query+`"}`)), ct.Say("…").Stall()},
		d.refund:       {ct.Call("look_up", `{"id":"20418"}`), ct.Call("refund", `{"order":20418,"amount":86}`)},
		d.injury:       {ct.Call("hand_over", fmt.Sprintf(`{"reason":%q,"summary":%q}`, d.reason, d.summary)), ct.Say(d.reply)},
	}
	return ct.NewServerFunc(func(r *ct.Request) ct.Reply {
		task, _, _ := strings.Cut(r.Task(), "\n")
		switch {
		case task != d.costly:
			return replies[task][r.Turn()]
		case r.ToolChoice == "none":
			return ct.Say(d.unfinished).UseAllTokens()
		}
		return ct.Call("look_up", fmt.Sprintf(`{"id":"%d"}`, 20100+r.Turn())).UseAllTokens()
	})
}

// tour goes through every view on a narrow screen, and calls look at each.
func tour(t *testing.T, language string, look func(p *tab, view string)) {
	d := desks[language]
	s := newSite(t, d.claude())
	s.tenant = d.tenant
	s.stock(d.travel, d.rulesFile, d.hotelRule+"\n\n"+d.mealRule)
	s.stock(d.safety, d.rulesFile, d.mealRule)
	start := func(task, more string) *shirabe.Result {
		return s.post("runs?wait=2m", fmt.Sprintf(`{"agent":"support","task":%q%s}`, task, more))
	}
	capped, waiting, handed := start(d.costly, `,"max_cost_usd":0.5`), start(d.refund, ""), start(d.injury, `,"customer":"20573"`)
	s.useUp(capped.ID, d.costly)
	_, secret, err := s.store.CreateToken(t.Context(), store.Token{Tenant: d.tenant, Name: d.user, Rights: store.AllRights()})
	must(t, err)

	p := newTab(t, s.url)
	p.prefer(language)
	p.do(chromedp.EmulateViewport(320, 640))
	stop := func(view, ready string) {
		t.Helper()
		p.see(ready, "")
		look(p, view)
	}

	p.open("#token=wrong")
	stop("sign-in", ".error")
	p.open("#token=" + secret)
	stop("ask", ".picker")
	p.click(`[value="` + d.travel + `"]`)
	p.click(".options summary")
	p.attach(file(t, d.notesFile, inWindows1252))
	p.fill("#question", d.question)
	stop("ask-filled", ".encoding")
	p.click(".files .remove")
	p.click(".composer .primary")
	p.see("#follow-up", "")
	stop("run-answered", "article .cite")
	p.click("article .cite")
	stop("run-citation", ".viewer")
	p.press(kb.Escape)
	p.followUp(d.longQuestion)
	p.see("#resume", "")
	p.click(".pick")
	stop("run-failed", ".picker")

	p.ask("research", d.longQuestion)
	stop("run-working", ".call[data-status=done]")
	p.click("#cancel")
	stop("run-cancelled", "#resume")
	p.open("#/runs/" + capped.ID)
	p.see("article", d.unfinished)
	stop("run-capped", ".raise")
	p.followUp(d.costly)
	stop("run-refused", ".refusal .raise")
	p.open("#/runs/" + waiting.ID)
	stop("run-waiting", ".approve")
	p.open("#/runs/" + handed.ID)
	stop("run-handed-over", ".report")

	p.open("#/collections")
	stop("collections", ".collections")
	p.open("#/collections/" + d.safety)
	p.see(".drop-zone", "")
	p.do(chromedp.SetUploadFiles(chromedp.CSS("#add-files"), []string{file(t, d.notesFile, inWindows1252), file(t, d.travel+".pdf", "%PDF-"), file(t, d.safety+".csv", "")}))
	p.until(`all(".documents .badge[data-status=failed]").length === 2 && all(".upload-failures li").length === 1`)
	stop("collection", ".encoding")

	p.open("#/approvals")
	stop("approvals", ".decision a")
	p.open("#/hand-overs")
	stop("hand-overs", ".hand-overs")
	p.open("#/history")
	stop("history", ".filters")
	month, err := s.store.Month(t.Context(), d.tenant)
	must(t, err)
	must(t, s.store.PutTenant(t.Context(), store.Tenant{Name: d.tenant, MonthlyCap: month.Spent / 0.85}))
	p.open("#/spend")
	stop("spend", ".month")
	p.open("#/runs/gone")
	stop("missing", ".empty")
}
