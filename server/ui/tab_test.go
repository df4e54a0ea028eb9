package ui_test

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// patience bounds each wait. It is only reached by a test that fails.
const patience = 2 * time.Minute

// browser is the one Chromium of all tests, once one of them has needed it.
var (
	browser      context.Context
	closeBrowser = func() {}
)

func TestMain(m *testing.M) {
	defer func() { closeBrowser() }()
	m.Run()
}

func needBrowser(t testing.TB) {
	t.Helper()
	path, err := exec.LookPath("chromium")
	switch {
	case testing.Short():
		t.Skip("browser tests do not run with -short")
	case err != nil:
		t.Skip("browser tests need chromium on PATH")
	case browser != nil:
		return
	}
	// Whatever is not for a test's own server on the loopback address goes to a proxy that refuses it.
	proxy := httptest.NewServer(http.NotFoundHandler())
	// With no directory named, chromedp makes a fresh profile and removes it.
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.WSURLReadTimeout(patience),
		chromedp.NoInheritEnv, chromedp.Flag("no-sandbox", os.Getuid() == 0), chromedp.ProxyServer(proxy.URL),
		chromedp.Env("PATH="+os.Getenv("PATH"), "LANG=C.UTF-8", "TZ=UTC", "HTTP_PROXY="+proxy.URL, "HTTPS_PROXY="+proxy.URL))
	for _, flag := range []string{"disable-background-networking", "disable-component-update", "disable-sync", "disable-quic", "no-first-run"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	// These spare the processor what no test looks at: animations, the browser's own interface, and spare processes.
	options = append(options, chromedp.Flag("force-prefers-reduced-motion", true), chromedp.Flag("disable-gpu", true),
		chromedp.Flag("disable-features", "Translate,InitialWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess,BackForwardCache"))
	allocator, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	ctx, cancel := chromedp.NewContext(allocator)
	closeBrowser = func() {
		cancel()
		stop()
		proxy.Close()
	}
	must(t, chromedp.Do(ctx))
	browser = ctx
}

// A tab shows one site. It fails its test if the page throws, breaks its policy or
// asks for anything from outside the site.
type tab struct {
	t    testing.TB
	ctx  context.Context
	base string

	mu       sync.Mutex
	requests []*network.Request
	faults   []string
}

func newTab(t testing.TB, base string) *tab {
	t.Helper()
	p := &tab{t: t, base: base}
	ctx, cancel := chromedp.NewContext(browser, chromedp.WithListener(p.observe))
	p.ctx = ctx
	t.Cleanup(func() {
		cancel()
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, fault := range p.faults {
			t.Error(fault)
		}
	})
	must(t, chromedp.Do(ctx, chromedp.EmulateViewport(1360, 850)))
	// An earlier test's server may have had the same port.
	_, err := chromedp.Call(ctx, storage.ClearDataForOrigin, storage.ClearDataForOriginParams{Origin: strings.TrimSuffix(base, prefix+"/"), StorageTypes: "local_storage"})
	must(t, err)
	return p
}

func (p *tab) observe(event any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		p.requests = append(p.requests, e.Request)
		if !strings.HasPrefix(e.Request.URL, p.base) && !strings.HasPrefix(e.Request.URL, "data:image/") {
			p.faults = append(p.faults, "the page asked for "+e.Request.URL)
		}
	case *runtime.EventExceptionThrown:
		p.faults = append(p.faults, "the page threw "+e.ExceptionDetails.Exception.Description)
	case *cdplog.EventEntryAdded:
		if e.Entry.Source == "security" {
			p.faults = append(p.faults, e.Entry.Text)
		}
	}
}

// sent returns the page's requests whose URL contains part.
func (p *tab) sent(part string) []*network.Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.requests), func(r *network.Request) bool { return !strings.Contains(r.URL, part) })
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	must(p.t, chromedp.Do(ctx, steps...))
}

// helpers are in scope in each expression. They look inside reports too.
const helpers = `const all = (s) => [document, ...[...document.querySelectorAll(".report")].map((e) => e.shadowRoot)].flatMap((root) => [...root.querySelectorAll(s)]);
const shown = (s) => all(s).filter((e) => e.checkVisibility({visibilityProperty: true}));
const focused = () => document.activeElement.shadowRoot?.activeElement ?? document.activeElement;`

// script formats an expression, with each argument as a JavaScript value.
func script(format string, args ...any) string {
	var literals []any
	for _, arg := range args {
		literal, _ := json.Marshal(arg) // strings and numbers
		literals = append(literals, literal)
	}
	return fmt.Sprintf("(() => {%s return %s})()", helpers, fmt.Sprintf(format, literals...))
}

func eval[T any](p *tab, format string, args ...any) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](script(format, args...), chromedp.EvalAwaitPromise))
	must(p.t, err)
	return value
}

// until waits for an expression to be true.
func (p *tab) until(format string, args ...any) {
	p.t.Helper()
	condition := script(format, args...)
	wait := fmt.Sprintf(`new Promise((resolve) => {
		const end = Date.now() + %d, look = () => %s ? resolve(true) : Date.now() > end ? resolve(false) : setTimeout(look, 15);
		look();
	})`, patience.Milliseconds(), condition)
	met, err := chromedp.Run(p.ctx, chromedp.Evaluate[bool](wait, chromedp.EvalAwaitPromise))
	must(p.t, err)
	if !met {
		p.t.Fatalf("never true: %s with %v\nthe page says:\n%.2000s", format, args, eval[string](p, "document.body.innerText"))
	}
}

// see waits for a visible element that has the text.
func (p *tab) see(selector, text string) {
	p.t.Helper()
	p.until("shown(%s).some((e) => e.innerText.includes(%s))", selector, text)
}

func (p *tab) wantCount(selector string, want int) {
	p.t.Helper()
	if got := eval[int](p, "shown(%s).length", selector); got != want {
		p.t.Errorf("%s is shown %d times, want %d", selector, got, want)
	}
}

func (p *tab) open(fragment string) {
	p.t.Helper()
	p.do(chromedp.Navigate(p.base + fragment))
}

// hurry makes the page's polls ten times as frequent, until it is loaded again.
func (p *tab) hurry() {
	p.t.Helper()
	eval[bool](p, `((wait) => !!(window.setTimeout = (call, ms) => wait(call, ms >= 1000 && ms <= 5000 ? ms / 10 : ms)))(setTimeout)`)
}

// aim scrolls to an element and returns its middle, or nothing if it has gone. The next
// click sets hit, and is kept from the page unless it lands on that element.
const aim = `((target) => {
	window.aiming?.abort();
	if (!target) return [];
	window.aiming = new AbortController();
	window.hit = false;
	addEventListener("click", (event) => {
		aiming.abort();
		hit = event.composedPath().includes(target);
		if (hit) return;
		event.preventDefault();
		event.stopImmediatePropagation();
	}, {capture: true, signal: aiming.signal});
	target.scrollIntoView({block: "center"});
	const box = target.getBoundingClientRect();
	return [box.x + box.width / 2, box.y + box.height / 2];
})(shown(%s)[0])`

// click uses the mouse, so an element that is covered does not get it. If the
// element moves from under the pointer, as when an answer loads above it, it aims again.
func (p *tab) click(selector string) {
	p.t.Helper()
	for range 10 {
		p.see(selector, "")
		at := eval[[]float64](p, aim, selector)
		if len(at) == 0 {
			continue
		}
		p.do(chromedp.MouseClickXY(at[0], at[1]))
		if eval[bool](p, "hit") {
			return
		}
	}
	p.t.Fatalf("a click does not reach %s", selector)
}

// middle returns where on the screen an element's middle is.
func (p *tab) middle(selector string) (x, y float64) {
	p.t.Helper()
	at := eval[[2]float64](p, `((box) => [box.x + box.width / 2, box.y + box.height / 2])(shown(%s)[0].getBoundingClientRect())`, selector)
	return at[0], at[1]
}

// screenshot leaves a picture among the test's artifacts, which go test -artifacts keeps.
func (p *tab) screenshot() {
	p.t.Helper()
	picture, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	must(p.t, err)
	must(p.t, os.WriteFile(filepath.Join(p.t.ArtifactDir(), rand.Text()+".png"), picture, 0o600))
}

func (p *tab) press(keys string) {
	p.t.Helper()
	p.do(chromedp.KeyEvent(keys))
}

// write puts text where the focus is, as pasting or an input method does.
func (p *tab) write(text string) {
	p.t.Helper()
	_, err := chromedp.Call(p.ctx, input.InsertText, input.InsertTextParams{Text: text})
	must(p.t, err)
}

// tabTo presses Tab until the focus is on an element.
func (p *tab) tabTo(selector string) {
	p.t.Helper()
	p.see(selector, "")
	for range 60 {
		if eval[bool](p, "focused().matches(%s)", selector) {
			return
		}
		p.press(kb.Tab)
	}
	p.t.Fatalf("Tab does not reach %s", selector)
}

func (p *tab) attach(paths ...string) {
	p.t.Helper()
	p.see(".composer", "")
	p.do(chromedp.SetUploadFiles(chromedp.CSS("input[type=file]"), paths))
}

// ask starts a run, and waits for its view.
func (p *tab) ask(agent, question string, paths ...string) {
	p.t.Helper()
	p.click(`.places [href="#/"]`)
	p.click("[name=agent][value=" + agent + "]")
	if paths != nil {
		p.attach(paths...)
	}
	p.click("#question")
	p.write(question)
	p.click(".composer .primary")
	p.see(".run h1", question)
}
