package extract

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/japanese"
)

const mailHeader = "From: a@example.com\nTo: b@example.com\nDate: Mon, 1 Apr 2024 23:30:00 +0900\nSubject: Fares\nMIME-Version: 1.0\n"

func multipartOf(kind string, parts ...string) string {
	boundary := fmt.Sprint("b", len(strings.Join(parts, "")))
	return "Content-Type: multipart/" + kind + "; boundary=" + boundary + "\n\n--" + boundary + "\n" +
		strings.Join(parts, "\n--"+boundary+"\n") + "\n--" + boundary + "--\n"
}

func attachment(nameParameter, data string) string {
	return "Content-Type: application/octet-stream\nContent-Disposition: attachment; " + nameParameter +
		"\nContent-Transfer-Encoding: base64\n\n" + base64.StdEncoding.EncodeToString([]byte(data))
}

const plainPart = "Content-Type: text/plain\n\nSee the files."

func TestMail(t *testing.T) {
	jis := encode(t, japanese.ISO2022JP, "日当")
	for _, tt := range []struct{ name, mail, want string }{
		{"quoted-printable", "Content-Transfer-Encoding: quoted-printable\nContent-Type: text/plain; charset=iso-8859-1\n\nThe caf=E9 costs 3=\n000.", "The café costs 3000."},
		{"ISO-2022-JP", "Cc: =?ISO-2022-JP?B?" + base64.StdEncoding.EncodeToString([]byte(jis)) + "?= <c@example.com>\nContent-Type: text/plain; charset=\"ISO-2022-JP\"\n\n" + jis,
			"Cc: 日当 <c@example.com>\nDate: Mon, 1 Apr 2024 23:30:00 +0900\n\n日当"},
		{"flowed", "Content-Type: text/plain; format=flowed; delsp=yes\n\n日当は30 \n00円\n> a  \n> b\nc", "日当は3000円\n> a b\nc"},
		{"HTML is preferred", multipartOf("alternative", "\nPay within 3045 days.", "Content-Type: text/html\n\nPay within <s>30</s>45 days. Please log in."), "+0900\n\nPay within ~~30~~45 days."},
		{"blank HTML", multipartOf("alternative", plainPart, "Content-Type: text/html\n\n<img src=a.png>"), "See the files."},
		{"logo", multipartOf("related", plainPart, "Content-Type: image/png; name=logo.png\nContent-ID: <a>\n\n\x89PNG\r\n\x1a\n"), "[Picture: logo.png]"},
		{"signed", multipartOf("signed", plainPart, "Content-Type: application/pkcs7-signature; name=smime.p7s\n\n\x00"), "See the files."},
		{"workbook", multipartOf("mixed", plainPart, attachment("filename=my limits.xlsx", load(t, "testdata/cases/xlsx-merged.xlsx"))),
			"[Start of the attachment my limits.xlsx]\n\n# Data"},
		{"name in pieces", multipartOf("mixed", attachment("filename*0*=shift_jis'ja'%93%FA; filename*1*=%93%96; filename*2=.csv", "a,b")), "attachment 日当.csv]\n\na,b"},
		{"forwarded", multipartOf("mixed", plainPart, "Content-Type: message/rfc822\n\n"+load(t, "testdata/cases/mail-and-rtf.eml")), "出張の日当は3000円です"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			mail := mailHeader + tt.mail
			if tt.name != "logo" {
				mail = strings.ReplaceAll(mail, "\n", "\r\n")
			}
			doc := read(t, mail, Options{Name: "a.eml"})
			wantText(t, doc, "# Fares\n\nFrom: a@example.com", tt.want)
			if doc.Title != "Fares" || doc.Date != "2024-04-01" {
				t.Errorf("got %q of %q", doc.Title, doc.Date)
			}
		})
	}
}

func TestAttachmentKeepsItsCellsAndEndsItsSections(t *testing.T) {
	doc := read(t, mailHeader+multipartOf("mixed", attachment("filename=a.xlsx", load(t, "testdata/cases/xlsx-merged.xlsx")), plainPart), Options{Name: "a.eml"})
	place, _ := doc.At(1, strings.Index(doc.Pages[0], "22000"))
	table := doc.Blocks[place.Block]
	if got := fmt.Sprint(doc.Headings(table), table.Table.Address(place.Row, place.Column)); got != "[Fares Data]C3" {
		t.Errorf("22000 is at %s", got)
	}
	if got := doc.Headings(doc.Blocks[len(doc.Blocks)-1]); len(got) != 1 {
		t.Errorf("the text after the attachment stands under %q", got)
	}
}

func TestMailNamesWhatItCannotRead(t *testing.T) {
	nested := plainPart
	for range maxDepth + 1 {
		nested = "Content-Type: message/rfc822\n\n" + mailHeader + nested
	}
	whole := multipartOf("mixed", plainPart, attachment("filename=a.txt", strings.Repeat("text ", 100)))
	for want, body := range map[string]string{
		"the attachment a.zip was not read": multipartOf("mixed", plainPart, attachment("filename=a.zip", makeZip(t, "a", "a"))),
		"cut short":                         whole[:len(whole)-100],
		"damaged":                           "Content-Transfer-Encoding: base64\n\nYWJj*!",
		"within 4 other files":              nested,
		"over 200 files":                    multipartOf("mixed", strings.Split(strings.Repeat("\x00"+attachment("filename=a.txt", "a"), maxEmbedded+1), "\x00")[1:]...),
	} {
		t.Run(want, func(t *testing.T) { wantUnread(t, read(t, mailHeader+body, Options{Name: "a.eml"}), want) })
	}
	wantError(t, mailHeader+"Content-Type: application/pkcs7-mime; smime-type=enveloped-data\n\nMIAG", Options{Name: "a.eml"}, ErrEncrypted)
	wantError(t, "Dear all,\n", Options{Name: "a.eml"}, ErrCorrupt)
}

func TestEncodedMailIsKnownByItsBytes(t *testing.T) {
	mail := load(t, "testdata/cases/mail-and-rtf.eml")
	for _, name := range []string{"", "saved.txt", "1712000000.M1P2.mailhost:2,S"} {
		wantText(t, read(t, mail, Options{Name: name}), "出張の日当は3000円です")
	}
	wantText(t, read(t, strings.ReplaceAll(mail, "\n", "\r"), Options{Name: "a.eml"}), "出張の日当は3000円です")
	const separator = "From a@example.com Mon Apr  1 23:30:00 2024\n"
	box := read(t, separator+mail+"\n\n"+separator+mailHeader+"\nFrom here on, 4000.\n", Options{Name: "Inbox"})
	if len(box.Pages) != 2 || !strings.HasSuffix(box.Pages[1], "From here on, 4000.") {
		t.Errorf("got %q", box.Pages)
	}
	if patch := separator + mailHeader + "\n--- a\n+++ b\n"; read(t, patch, Options{}).Pages[0] != patch {
		t.Error("a patch was not kept as it is")
	}
}

func FuzzMail(f *testing.F) {
	f.Add(mailHeader + multipartOf("mixed", multipartOf("alternative", plainPart, "Content-Type: text/html\n\n<p>a"), attachment("filename*=utf-8''a.csv", "a,b")))
	f.Add(mailHeader + "Content-Type: text/plain; format=flowed\n\n> a \n> b")
	f.Fuzz(func(t *testing.T, mail string) { checkContract(t, mail, Options{Name: "a.eml"}) })
}
