package extract

import (
	"errors"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
)

func webPage() Options {
	return Options{ContentType: "text/html", URL: &url.URL{Scheme: "https", Host: "example.com", Path: "/news/today"}}
}

// paragraphs returns n paragraphs of prose that each hold the word.
func paragraphs(word string, n int) string {
	return strings.Repeat("<p>The "+word+" is set out here in a sentence that is long enough, with its clauses and commas, to be taken for prose.</p>", n)
}

var markdownCases = []struct{ name, page, want string }{
	{"no escaping", `<p>1. a_b * c &lt; [d] &amp; <b>e</b><i>f</i>&nbsp;#g`, "1. a_b * c < [d] & ef #g"},
	{"headings", `<h2>A</h2><h3></h3>b<br>c`, "## A\n\nb\nc"},
	{"links", `<a href="../a (1)"> b </a><a href="#x">c</a> <a href="javascript:x()">d</a><a href="/e"><img alt="e"></a>`, "[b](https://example.com/a%20%281%29) c d"},
	{"base", `<base href="/docs/"><a href="a">b</a>`, "[b](https://example.com/docs/a)"},
	{"linked card", `<a href="/a"><h2>B</h2><p>c</p></a>`, "## [B](https://example.com/a)\n\nc"},
	{"lists", `<ol start=3><li><p>a<ul><li>b<li></ul><li>c</ol>`, "3. a\n   - b\n4. c"},
	{"quotation", `<blockquote>a<br>b</blockquote>c`, "> a\n> b\n\nc"},
	{"code", "<p><code>a&lt;b</code><pre><code class=language-go>if a {\n\t<span class=comment>// b</span>\n}\n</code></pre>", "`a<b`\n\n```go\nif a {\n\t// b\n}\n```"},
	{"fence in code", "<pre>```</pre>", "``````\n```\n``````"},
	{"table", `<table><caption>T</caption><tr><th>a<th colspan=2>b<tr><td rowspan=2>c<td>d|e<td><p>f<p>g<tr><td>h<td>i</table>`,
		"T\n\n| a | b | b |\n| --- | --- | --- |\n| c | d\\|e | f g |\n| c | h | i |"},
	{"layout table", `<table><tr><td><h1>A</h1><td>b</table>`, "# A\n\nb"},
	{"ruby", `<ruby>経費<rp>(</rp><rt>けいひ</rt><rp>)</rp></ruby>の` + "\n精算 is\ndue", "経費の精算 is due"},
	{"hidden", `a<p hidden>b<p style="DISPLAY: none">c</p><script>d</script><div role=tabpanel hidden>e</div>`, "a\n\ne"},
	{"power", `10<sup>3</sup> on the 1<sup>st</sup>`, "10^3 on the 1st"},
	{"formula", `<span style="display:none"><math alttext="x^2"><mi>x</mi></math></span><span aria-hidden=true>x2</span>`, "$x^2$"},
	{"struck by style", `<style>/* a */.c1{text-decoration:line-through}@media print{.c2{vertical-align:sub}}</style><span class=c1>30</span><span class=c2>45</span> <span style="text-decoration: line-through">a <b>b</b></span>`, "~~30~~45 ~~a b~~"},
	{"struck blocks", `<del><p>a<p>b</p></del><ul><li class=line-through>c</ul><pre>x <s>30</s>45</pre>`, "~~a~~\n\n~~b~~\n\n- ~~c~~\n\n```\nx ~~30~~45\n```"},
	{"struck link", `<strike><a href=/a>b</a></strike><a href=/c><s>30</s>45</a>`, "~~[b](https://example.com/a)~~[~~30~~45](https://example.com/c)"},
	{"struck row", `<table><tr><th>a<th>b<tr style="text-decoration:line-through"><td>c<td>1</table>`, "| a | b |\n| --- | --- |\n| ~~c~~ | ~~1~~ |"},
	{"notes", `120<sup><a href=/n>3</a></sup> 5<sup>[1]</sup> 7<span style="position:relative;top:-3pt;font-size:6pt">2</span> CO<sub>2</sub>`, "120^([3](https://example.com/n)) 5[1] 7^2 CO2"},
	{"Symbol font", `5 <font face=Symbol>m</font>g <span style='font-family:"Wingdings"'>þ</span>`, "5 µg ☑"},
	{"sort key", `<style>.key{display:none}.tab{display:none}.on .tab{display:inline}</style><span class=key>0003</span>12 <span class=tab>b</span>`, "12 b"},
	{"MathML", `3<math><mfrac><mn>1</mn><mn>2</mn></mfrac><msup><mi>x</mi><mn>2</mn></msup></math>`, "3 1/2 x^2"},
	{"MathJax", `<p><script type="math/tex">x^2</script> is <img class=latex alt="y_1">`, "$x^2$ is y_1"},
	{"filled form", `<form><label><input type=checkbox checked>No</label> <input type=radio id=y><label for=y>Yes</label> <label>Fee</label><input value=4820>` +
		`<select><option>a<option selected>b</select><input type=hidden value=x><input type=password value=y></form>` + paragraphs("fee", 9), "☑ No ☐ Yes Fee 4820 b" + strings.Repeat("\n\nThe fee is set out here in a sentence that is long enough, with its clauses and commas, to be taken for prose.", 9)},
	{"icons for values", `<table><tr><th>a<th>b<tr><td><img alt=Yes><td><span><svg><title>No</title></svg></span></table>`, "| a | b |\n| --- | --- |\n| Yes | No |"},
	{"signs in cells of their own", `<table><tr><td><td colspan=3>2024<tr><td>Sales<td>$<td>913<td><tr><td>Loss<td colspan=2>(56<td>)</table>`,
		"|  | 2024 |\n| --- | --- |\n| Sales | $913 |\n| Loss | (56) |"},
	{"item numbers", `<ol type=a><li>x<li value=4>y</ol><ol reversed><li>x<li>y</ol>`, "a. x\nd. y\n2. x\n1. y"},
	{"control characters", "a\x1b[31mb&#13;c<pre>d&#13;e</pre>", "a[31mb c\n\n```\nd\ne\n```"},
}

func TestHTMLToMarkdown(t *testing.T) {
	for _, tt := range markdownCases {
		t.Run(tt.name, func(t *testing.T) {
			if got := read(t, tt.page, webPage()).Pages[0]; got != tt.want {
				t.Errorf("got  %q\nwant %q", got, tt.want)
			}
		})
	}
}

func TestMainText(t *testing.T) {
	const menu = `<div><a href=/a>DROP Home</a> <a href=/b>About the company</a> <a href=/c>Contact</a></div>`
	story := paragraphs("story", 9)
	teaser := `<div class=card><h3><a href=/x>A headline that leads to some other page</a></h3>` + paragraphs("DROP", 1) + `</div>`
	// Each page must keep every KEEP and lose every DROP.
	for name, page := range map[string]string{
		"clutter": menu + `<div>` + story + `<div class="ShareBar">DROP</div><p class=shareholders>KEEP</p><aside>DROP</aside>` +
			`<aside class=note>KEEP</aside><div class="table_root__adKqa">KEEP</div></div><footer>DROP</footer>`,
		"comments on an article": `<div>KEEP` + story + `</div><div id=comments>` + paragraphs("DROP", 30) + `</div>`,
		"thread of comments":     menu + `<div><div class=comment>` + paragraphs("KEEP", 20) + `</div><div class=comment>` + paragraphs("KEEP", 1) + `</div></div>`,
		"teasers":                `<div>KEEP` + story + `</div><div>` + strings.Repeat(teaser, 12) + `</div>`,
		"misnamed wrapper":       `<div class=content-sidebar-wrap><div>KEEP` + story + `</div><div class=sidebar>DROP</div></div>`,
		"one long section":       menu + `<div><h1>KEEP</h1><section id=sharing><h2>KEEP</h2>` + story + `</section></div>`,
		"lead paragraph":         menu + `<div>` + paragraphs("KEEP", 1) + `<div>` + story + story + `</div></div>`,
		"table beside the prose": menu + `<div><div>` + story + `</div><table><tr><td>KEEP<td>12<tr><td>b<td>14</table></div>`,
		"column named ranking":   story + `<table><tr><th>a<th>b<tr><td class=ranking>KEEP<td>1</table>`,
		"captions":               story + `<figure><img><figcaption>DROP</figcaption></figure><figure><img><figcaption>図1 KEEP</figcaption></figure>`,
		"attachments":            `<div>` + story + `<ul><li><a href=a.pdf>KEEP</a></ul>` + menu + `</div>`,
		"index of links":         `<nav>DROP</nav><main><ul>` + strings.Repeat(`<li><a href=/r>KEEP the annual report</a>`, 9) + `</ul></main>`,
		"index with a notice":    `<main><div>` + paragraphs("KEEP", 5) + `</div><ul>` + strings.Repeat(`<li><a href=/r>KEEP the annual report</a>`, 200) + `</ul></main>`,
		"nothing but clutter":    `<nav>KEEP</nav><footer>KEEP</footer>`,
		"short notice":           `<p>KEEP: closed today.`,
		"short page, login box":  `<div class=sidebar>DROP Log in <input type=password></div>` + paragraphs("KEEP", 1),
		"text only in noscript":  `<script src=a.js></script><noscript>` + paragraphs("KEEP", 9) + `</noscript>`,
		"article on bot checks":  `<h1>Why sites ask you to prove you are human</h1><script src=a.js></script>` + paragraphs("KEEP prove you are human", 9),
		"news that reloads":      `<meta http-equiv=refresh content="300; url=/news/today"><p>KEEP: closed today.`,
		"hidden beside a story":  `<script src=a.js></script><div hidden>` + paragraphs("DROP", 30) + `</div>KEEP` + story,
		"hidden beside a notice": `<script src=a.js></script><div hidden>` + paragraphs("DROP", 5) + `</div>` + paragraphs("KEEP", 1),
		"revealed by a script":   `<script src=a.js></script><footer>` + paragraphs("DROP", 5) + `</footer><div hidden><main>` + paragraphs("KEEP", 9) + `</main></div>`,
		"hidden twice":           `<p>Tagline</p><template><div style="display:none"><article>` + paragraphs("KEEP", 9) + `<p hidden>DROP</article></div></template><script src=a.js></script>`,
		"noscript beside text":   `<p>KEEP: closed today.</p><noscript>DROP Enable JavaScript.</noscript>`,
	} {
		t.Run(name, func(t *testing.T) {
			got := read(t, "<body>"+page, webPage()).Pages[0]
			if strings.Count(got, "KEEP") != strings.Count(page, "KEEP") || strings.Contains(got, "DROP") {
				t.Errorf("got:\n%.1500s", got)
			}
		})
	}
}

func TestPageTitleAndDate(t *testing.T) {
	for _, tt := range []struct{ head, title, date string }{
		{`<title>Fares rise | City Bus</title><h1>City Bus</h1><h1>Fares rise</h1>`, "Fares rise", ""},
		{`<meta property=og:title content=A><meta property="article:published_time" content="2024-04-01T09:00+09:00">`, "A", "2024-04-01"},
		{`<script type="application/ld+json">{"@graph":[{},{"datePublished":"2023-12-31"}]}</script>`, "", "2023-12-31"},
		{`<svg><title>icon</title></svg><time datetime=2020-01-01>an event</time>`, "", ""},
	} {
		if doc := read(t, tt.head+"<p>Text.", webPage()); doc.Title != tt.title || doc.Date != tt.date {
			t.Errorf("%s: got %q and %q, want %q and %q", tt.head, doc.Title, doc.Date, tt.title, tt.date)
		}
	}
}

func TestPageEncodings(t *testing.T) {
	const ja = "経費の精算は、毎月末までに申請してください。領収書の原本が必要です。"
	const fr = "Le café de la gare est fermé pendant les fêtes de fin d'année."
	padding := "<!--" + strings.Repeat(" ", 3000) + "-->"
	for _, tt := range []struct{ name, page, contentType, want string }{
		{"header", encode(t, japanese.ShiftJIS, ja), "text/html; charset=Shift_JIS", ja},
		{"late meta", padding + `<meta http-equiv=Content-Type content="text/html; charset=euc-jp">` + encode(t, japanese.EUCJP, ja), "", ja},
		{"wrong header", `<meta charset=shift_jis>` + encode(t, japanese.ShiftJIS, ja), "text/html; charset=utf-8", ja},
		{"server's default header", `<meta charset=euc-jp>` + encode(t, japanese.EUCJP, ja), "text/html; charset=ISO-8859-1", ja},
		{"undeclared Shift_JIS", encode(t, japanese.ShiftJIS, ja), "", ja},
		{"undeclared EUC-JP", encode(t, japanese.EUCJP, ja), "", ja},
		{"undeclared ISO-2022-JP", encode(t, japanese.ISO2022JP, ja), "", ja},
		{"undeclared UTF-8", padding + ja, "", ja},
		{"saved again as UTF-8", `<meta charset=shift_jis>` + ja, "", ja},
		{"stray byte", ja + "\xff", "", ja + "\ufffd"},
		{"stray byte in declared ASCII", "<meta charset=utf-8>It\x92s late.", "", "It’s late."},
		{"Latin-1", `<meta charset=iso-8859-1>` + encode(t, charmap.Windows1252, fr), "", fr},
	} {
		t.Run(tt.name, func(t *testing.T) {
			if got := read(t, tt.page, Options{Name: "a.html", ContentType: tt.contentType}).Pages[0]; got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestPagesThatAreNotSources(t *testing.T) {
	for _, tt := range []struct {
		name, page string
		want       error
	}{
		{"app shell", `<header>Acme</header><div id=root></div><script src=a.js></script>`, ErrNeedsJavaScript},
		{"noscript", `<body><noscript>You need to enable JavaScript to run this app.</noscript>`, ErrNeedsJavaScript},
		{"name and noscript", `<h1>Acme Maps</h1><noscript>Please enable JavaScript.</noscript><script src=a.js></script>`, ErrNeedsJavaScript},
		{"loading", `<p>Loading…</p><script>go()</script>`, ErrNeedsJavaScript},
		{"Japanese noscript", `<p>JavaScriptを有効にしてください。`, ErrNeedsJavaScript},
		{"login form", `<title>Sign in</title><form class=login><label>Email</label><input type=password></form>`, ErrLoginWall},
		{"Japanese login", `<p>この記事を読むにはログインが必要です。`, ErrLoginWall},
		{"tagline over an empty main", `<p>A small framework for large teams</p><main><div></div></main><script src=a.js></script>`, ErrNeedsJavaScript},
		{"browser check", `<title>Just a moment...</title><h1>example.com</h1><p>Verifying you are human. This may take a few seconds.<script src=a.js></script>`, ErrBotCheck},
		{"challenge markup", `<p>One last thing before you go on.<div id=px-captcha></div>`, ErrBotCheck},
		{"denial", `<title>Access Denied</title><h1>Access Denied</h1>You don't have permission to access this server. Reference #18.2`, ErrBotCheck},
		{"Japanese check", `<p>ロボットではないことを確認してください。`, ErrBotCheck},
		{"frames", `<frameset><frame src=a.html></frameset>`, ErrEmpty},
		{"blank", `<html><body><img src=a.png>`, ErrEmpty},
		{"deep", strings.Repeat("<div>", 100_000), ErrTooLarge},
		{"deep and long", strings.Repeat("<sup>", 500) + strings.Repeat("text ", 1<<20), ErrTooLarge},
		{"many tags", strings.Repeat("<p>", 1_000_001), ErrTooLarge},
		{"cell repeated down", `<table><tr><th rowspan=200>` + strings.Repeat("a", 1<<20) + "<th>b" + strings.Repeat("<tr><td>c", 200), ErrTooLarge},
	} {
		t.Run(tt.name, func(t *testing.T) { wantError(t, tt.page, webPage(), tt.want) })
	}
}

func TestPageThatOnlyForwards(t *testing.T) {
	for _, page := range []string{
		`<meta http-equiv="Refresh" content="0; URL='/new'"><title>Guide</title><a href=/new>Guide</a>`,
		`<meta http-equiv=refresh content="5;url=https://example.com/new">このページは移転しました。` + paragraphs("notice", 3),
		`<script>window.location.replace("/new");</script><p>Redirecting…`,
		`<body onload="location.href='/new'">Taking you to the new guide.`,
	} {
		_, err := Read(t.Context(), strings.NewReader(page), webPage())
		if forward, ok := errors.AsType[*ForwardError](err); !ok || forward.To != "https://example.com/new" {
			t.Errorf("%.60s: got %v", page, err)
		}
	}
}

func TestWhatAShortPageMayLackIsNamed(t *testing.T) {
	for _, page := range []string{
		`<nav>` + strings.Repeat("<a href=/a>About the company</a> ", 50) + `</nav><p>A tagline<div hidden>` + paragraphs("story", 5) + `</div><script src=a.js></script>`,
		`<p>A tagline<script type="application/json">"` + strings.Repeat("story ", 500) + `"</script>`,
	} {
		if doc := read(t, page, webPage()); !strings.Contains(doc.Unread, "script") {
			t.Errorf("got %q and %q", doc.Pages, doc.Unread)
		}
	}
	doc := read(t, `<h1>Fares</h1><iframe src=fares.pdf></iframe>`, webPage())
	if !strings.Contains(doc.Unread, "https://example.com/news/fares.pdf") {
		t.Errorf("Unread is %q", doc.Unread)
	}
}

func FuzzHTML(f *testing.F) {
	f.Add(`<style>p.a,#b>i:hover{color:#fff;background:rgba(0,0,0,.5)}@media x{*{font-size:0}}</style><p class=a style="color:white">a<pre>b</pre>`)
	for _, tt := range markdownCases {
		f.Add(tt.page)
	}
	f.Add(`<nav>a</nav><article><h1>b</h1><section class=comment>` + paragraphs("c", 5))
	f.Fuzz(func(t *testing.T, page string) { checkContract(t, page, webPage()) })
}
