package report

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
)

// A tab is a report in Chromium.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openInBrowser(t *testing.T, page string) tab {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil || testing.Short() {
		t.Skip("this test needs chromium on PATH, and does not run with -short")
	}
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, page) }))
	t.Cleanup(site.Close)
	const patience = 2 * time.Minute
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.WSURLReadTimeout(patience), chromedp.Flag("no-sandbox", os.Getuid() == 0),
		chromedp.NoInheritEnv, chromedp.Env("PATH="+os.Getenv("PATH"), "LANG=C.UTF-8"), chromedp.Flag("disable-component-update", true))
	ctx, stop := context.WithTimeout(context.WithoutCancel(t.Context()), patience)
	t.Cleanup(stop)
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(closeBrowser)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	b := tab{t, ctx}
	b.do(chromedp.Navigate(site.URL))
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// want checks that an expression is true. It can use all, which finds the visible
// elements, and box.
func (b tab) want(what, expression string) {
	b.t.Helper()
	const helpers = `const all = (s) => [...document.querySelectorAll(s)].filter((e) => e.checkVisibility()), box = (e) => e.getBoundingClientRect();`
	holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("(() => {"+helpers+" return "+expression+"})()"))
	if err != nil || !holds {
		b.t.Errorf("it is not so that %s (error: %v)", what, err)
	}
}

func TestAReportInABrowser(t *testing.T) {
	const wide = "| 区分 | 前連結会計年度 | 当連結会計年度 | 増減 | 主な増減要因 | 備考 |\n|-|-:|-:|-:|-|-|\n" +
		"| 営業活動によるキャッシュ・フロー | 19,301 | 13,474 | △5,827 | 法人所得税の支払いの一方、営業収入により資金が増加 | 単位は億円 |\n\n"
	widest := strings.Repeat("| 連結会計年度 ", 14) + "|\n" + strings.Repeat("|-:", 14) + "|\n" + strings.Repeat("| 1,234,567 ", 14) + "|\n"
	d := newDesk(t)
	d.write("ledger.pdf", ledger(""))
	j := d.ask("件数を教えてください", claudetest.Call("read_file", `{"path":"ledger.pdf"}`),
		claudetest.Turn(claudetest.Cite("件数は25,603件です。", "25,063"), claudetest.Text("\n\n"+wide+widest)))
	j.cite(j.cell("25,063")).faulted(shirabe.Contradicted, "件数は25,603件です。", "25,603", "出典では2,217件です", j.cell("2,217"))
	b := openInBrowser(t, pageOf(t, j.res, d.options()))

	b.do(chromedp.EmulateViewport(1360, 850))
	b.want("the policy lets the pictures load", `all("img").length === 2 && all("img").every((e) => e.naturalWidth > 0)`)
	b.want("the page is beside the wrong figure", `box(all(".fault img")[0]).left > box(all("article")[0]).right && box(all(".fault img")[0]).top < 850`)

	b.do(chromedp.EmulateViewport(390, 800))
	b.want("the page fits a phone", `document.documentElement.scrollWidth <= 390`)
	b.want("no column is squeezed", `all("article :is(th, td)").every((e) => box(e).width >= 4.5 * parseFloat(getComputedStyle(e).fontSize))`)
	b.do(chromedp.Click("article .cite"))
	b.want("a number opens the highlighted cell", `all(":popover-open mark").some((e) => e.innerText === "25,063" && box(e).right <= 390 && box(e).bottom <= 800)`)

	const textWidthOfA4 = 657
	b.do(chromedp.EmulateViewport(textWidthOfA4, 980))
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "print"}); err != nil {
		t.Fatal(err)
	}
	b.want("tables print whole", `all("th, td").every((e) => box(e).right <= innerWidth && e.scrollWidth <= e.clientWidth + 1)`)
	b.want("the open passage is not over the text", `document.querySelector(":popover-open") !== null && all(":popover-open").length === 0`)
	b.want("it prints once, in its place", `all(".passage").length === 1 && all(".source .passage mark").map((e) => e.innerText).join() === "2,217,25,063"`)
}
