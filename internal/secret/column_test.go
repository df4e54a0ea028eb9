package secret

import (
	"strings"
	"testing"
)

// Each case has its secrets between « and ».
var tableCases = map[string]string{
	"a browser's export":  "name,url,username,password,note\nshop,https://a.test/,bob,«hunter»,\nbank,https://b.test/,bob,\"«a,\"\"b\"\" c»\",\"two\nlines\"\nold,,bob,«password123»\nnone,,bob,,\n",
	"quoted, with CRLF":   "\"Title\",\"Login Password\"\r\n\"a\",\"«s3cret!»\"\r\n\"b\",\"«correct horse»\"\r\n\"c\",\"«{braces}»\"\r\n",
	"tabs":                "Host\tPW\na\t«123456»\n\nb\t«qwerty»",
	"semicolons":          "Accounts;;\nSite;Passwort;password (old)\na;x;«letmein»\n",
	"spaces after commas": "user, password\nbob, «hunter2»\n",
	"Japanese":            "| 社内システム | 総務部 | 4月 |\n| --- | --- | --- |\n| 名称 | ID | 初期パスワード |\n| 勤怠 | u1 | «Kintai2024» |\n| 経費 | u2 | «ひみつの言葉» |\n\n| 品目 | 数 | 備考 |\n| --- | --- | --- |\n| 机 | 1200 | 2024A |",
	"Markdown":            "| Site | Password |\n| --- | --- |\n| a | «x\\|y1z» |\n| Item | Count |\n| --- | --- |\n| b | 1200 |",
	"no header row":       "|  |  |\n| --- | --- |\n| Site | Password |\n| a | «letmein» |",
	"beside its name":     "| Server | db1 |\n| --- | --- |\n| Password | «hunter22» |\n| Port | 5432 |",
	"keys":                "Name,Secret access key,API token\na,«wJalrXUtnF3MI7K7MDENG»,«9f8e7d6c5b4a»\nb,ask Bob,none\n",
	"a diff":              "@@ -0,0 +1,2 @@\n+password,user\n+«hunter»,bob\n",

	"a label in the data": "text,label\nI am locked out,password\nWhere is my card,delivery\nI want it back,refund\n",
	"parameters":          "| Name | Type |\n| --- | --- |\n| password | varchar(255) |\n| username | string |\n| timeout | int64 |",
	"remarks":             "| Plan | Password |\n| --- | --- |\n| Free | Required |\n| Team | Set by the owner |\n| All | Yes |",
	"counts":              "month,reset_password,first pass,tokens\nMay,1200,3400,56000\n",
	"words of a corpus":   "token,tag\ninternationalisation,NOUN\n",
	"prose":               "Change the password, then sign in\nAfterwards, sign out\n",
	"code":                "\tconnect(\n\t\tuser,password,\n\t\thost,port1234,\n\t)\n",
}

func TestSecretsInTables(t *testing.T) {
	for name, marked := range tableCases {
		t.Run(name, func(t *testing.T) {
			var text, want strings.Builder
			for i, part := range strings.Split(strings.ReplaceAll(marked, "»", "«"), "«") {
				text.WriteString(part)
				shown := []byte(part)
				if i%2 == 1 {
					overwrite(shown, true)
				}
				want.Write(shown)
			}
			got, count := Mask(text.String())
			if got != want.String() || count != strings.Count(marked, "«") {
				t.Errorf("got %d in\n%s\nwant\n%s", count, got, &want)
			}
			if _, count := Mask(got); count > 0 {
				t.Errorf("masking again found %d", count)
			}
		})
	}
}
