package main

import (
	"os"
	"strings"
	"testing"

	ct "github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/internal/extract/libreoffice"
	"github.com/shirabe-agent/shirabe/internal/extract/ocr"
)

// sample returns a file from the reader's test data.
func sample(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile("../../internal/extract/testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestStrictGoesByWhatIsNotStruck(t *testing.T) {
	t.Parallel()
	for sentence, code := range map[string]int{
		"Payment is due within 45 days.":               0,
		"Payment is due within 3045 days.":             6,
		"Payment is due within 30 days.":               6,
		`The terms say "Pay within 45 days".`:          0,
		`The terms say "Taxi fares are refunded" too.`: 6,
	} {
		t.Run(sentence, func(t *testing.T) {
			claim := ct.Turn(ct.Cite(sentence, "45 days"))
			u := newUser(t, ct.Call("search_files", `{"query":"pay"}`), claim, claim)
			u.write("terms.docx", sample(t, "cases/strikethrough.docx"))
			u.run(code, "research", "--docs=.", "--strict", "When is payment due?")
		})
	}
}

func TestAttachedMailIsDecodedAndItsLossesNamed(t *testing.T) {
	t.Parallel()
	u := newUser(t, ct.Say("3000."))
	u.write("a.eml", "From: a@example.com\nContent-Type: multipart/mixed; boundary=b\n\n--b\n"+
		"Content-Transfer-Encoding: quoted-printable\n\nThe fee is 30=\n00 yen.\n--b\n"+
		"Content-Type: application/x-plan; name=a.bin\nContent-Transfer-Encoding: base64\n\nAAEC\n--b--\n")
	const loss = "the attachment a.bin was not read"
	contains(t, u.run(0, "run", "--attach", "a.eml", "How much?").stderr, loss)
	contains(t, string(u.api.LastRequest().Body), "The fee is 3000 yen.", loss)
}

func TestInstallingTheProgramsRebuildsTheIndex(t *testing.T) {
	t.Parallel()
	if _, err := ocr.Find(t.Context()); err != nil || !strings.HasPrefix(libreoffice.Path(), "/usr/") || testing.Short() {
		t.Skip("it takes seconds, and needs Tesseract and LibreOffice on the PATH")
	}
	u := newUser(t)
	u.write("docs/note.txt", "The budget is 3000 yen.")
	u.write("docs/fee.rtf", sample(t, "cases/mail-and-rtf.rtf"))
	u.write("docs/scan.png", sample(t, "scans/page.png"))

	without := u.with("PATH=" + t.TempDir())
	contains(t, without.run(0, "search", "--docs=docs", "budget 3000").stderr, "fee.rtf", "install LibreOffice", "scan.png", "install Tesseract")
	missing := without.doctor(0)
	contains(t, missing["ocr"], "unchecked: ", "install Tesseract")
	contains(t, missing["office"], "unchecked: ", "install LibreOffice")

	u = u.with("PATH=" + os.Getenv("PATH"))
	contains(t, u.run(0, "search", "--docs=docs", "budget 3000").stdout, "日当 3000", "Read by OCR", "every line of the budget")
	found := u.doctor(0)
	contains(t, found["ocr"], "Tesseract at ")
	contains(t, found["office"], "LibreOffice at ")
}
