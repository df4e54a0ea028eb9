package server_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"

	"github.com/shirabe-agent/shirabe/server"
)

// shiftJIS is 日当は3,000円 in that encoding.
const shiftJIS = "\x93\xfa\x93\x96\x82\xcd3,000\x89~"

func collectionPath(name string, document ...string) string {
	path := "/v1/collections/" + url.PathEscape(name)
	if len(document) > 0 {
		path += "/documents/" + url.PathEscape(document[0])
	}
	return path
}

// fill makes a collection, adds names and contents in turn, and waits until they are read.
func (u *user) fill(collection string, files ...string) {
	u.t.Helper()
	u.do(http.MethodPut, collectionPath(collection), "")
	u.send(collectionPath(collection)+"/documents", files...).want(http.StatusCreated)
	u.awaitRead(collection)
}

func (u *user) awaitRead(collection string) {
	u.t.Helper()
	eventually(u.t, collection+" is read", func() bool {
		return strings.Contains(u.get(collectionPath(collection)+"?status=reading").want(200).body, `"documents":[]`)
	})
}

// asking is a request to research some collections.
func asking(task string, collections ...string) string {
	return fmt.Sprintf(`{"agent":"research","task":%q,"collections":["%s"]}`, task, strings.Join(collections, `","`))
}

func TestCollectionFromStartToEnd(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T) {
		u := newSite(t).user("acme")
		path := collectionPath("規程")
		u.get("/v1/collections").want(200, `"collections":[]`)
		u.send(path+"/documents", "a.md", rules).want(404, "no collection")
		u.do(http.MethodPut, path, "").want(201, `"name":"規程"`)
		u.fill("規程", "old.txt", shiftJIS, "broken.pdf", "no PDF", "notes.md", "Nothing to see.")
		u.do(http.MethodPut, path, "").want(200, `"documents":3`)
		u.get("/v1/collections").want(200, `{"name":"規程","documents":3,"size":34,"reading":0,"unread":2,"offered":false}`)
		u.get(path+"?status=unread").want(200, `"problem_code":"encoding"`, "choose the text's encoding", `"problem_code":"damaged"`).lacks("notes.md", "--")
		u.get(path+"?limit=2").want(200, "broken.pdf", `"next":"notes.md"`).lacks("old.txt")
		u.get(path+"?limit=2&after=notes.md").want(200, "old.txt").lacks("notes.md", "next")

		u.do(http.MethodPatch, collectionPath("規程", "old.txt"), `{"encoding":"klingon"}`).want(422, "no encoding")
		u.do(http.MethodPatch, collectionPath("規程", "old.txt"), `{"encoding":"shift_jis"}`).want(200, `"encoding":"shift_jis"`)
		run := u.post("/v1/runs?wait=5m", asking("search", "規程")).want(200, `"source":"規程/old.txt"`, `"status":"found"`, `"collections":["規程"]`).run()
		u.get("/v1/runs/"+run.ID+"/report").want(200, "規程/old.txt", "規程/broken.pdf")

		u.do(http.MethodDelete, collectionPath("規程", "broken.pdf"), "").want(204)
		u.do(http.MethodDelete, collectionPath("規程", "broken.pdf"), "").want(404, "has no document")
		u.do(http.MethodDelete, path, "").want(204)
		u.get(path).want(404)
		u.post("/v1/runs", asking("search", "規程")).want(422, "no collection")
	})
}

func TestNamesAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	u := newSite(t).user("acme")
	const name = "ガイド FAQ 50%?"
	u.do(http.MethodPut, collectionPath(" "+norm.NFD.String(name)+" "), "").want(201, `"name":"`+name+`"`)
	for _, typed := range []string{name, "ガイド\u3000ＦＡＱ  50%?", "ｶﾞｲﾄﾞ faq 50%?"} {
		u.do(http.MethodPut, collectionPath(typed), "").want(200, `"name":"`+name+`"`)
	}
	for _, bad := range []string{" ", "a/b", `a\b`, ".git", "a\x00b", "a\u202eb", "\xff", strings.Repeat("長", 101)} {
		u.do(http.MethodPut, collectionPath(bad), "").want(422)
	}

	u.fill(name, norm.NFD.String("データ Q1: A.md"), "first", "①.md", "one", "1.md", "also one")
	u.fill(name, "データ q1: a.MD", rules)
	u.get("/v1/collections").want(200, `"documents":3`)
	u.send(collectionPath(name)+"/documents", "2023/b.md", "then", "2024/B.md", "now").want(422, "two files named B.md")
	u.post("/v1/runs?wait=5m", asking("search", "ガイド faq 50%?", name)).want(200, `"source":"`+name+`/データ q1_ a.MD"`, `"collections":["`+name+`"]`)
	u.do(http.MethodDelete, collectionPath(name, norm.NFD.String("データ Q1: A.md")), "").want(204)
}

func TestQuotaCountsEachContentOnce(t *testing.T) {
	t.Parallel()
	onBoth(t, func(t *testing.T) {
		u := newSite(t, func(_ *server.CatalogConfig, c *server.Config) { c.UploadQuota = 150 }).user("acme")
		a, b := strings.Repeat("a", 100), strings.Repeat("b", 100)
		u.fill("one", "a.txt", a)
		u.fill("one", "a.txt", b) // only one of them need fit
		u.fill("two", "copy.md", b)
		u.send("/v1/collections/one/documents", "a.txt", a).want(413, "more than 150 bytes")
		u.get("/v1/collections/one").want(200, `"name":"a.txt"`, `"status":"ready"`)
		u.do(http.MethodDelete, "/v1/collections/two", "").want(204)
		u.fill("one", "a.txt", a)
	})
}
