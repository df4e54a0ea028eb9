package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	ct "github.com/shirabe-agent/shirabe/claudetest"
)

// manualScripts has Claude's replies to the tasks whose output the manual shows.
var manualScripts = map[string][]ct.Reply{
	"Is A-100 in stock?":           {ct.Call("stock", `{"sku":"A-100"}`), ct.Say("Yes, there are 12 units of A-100.")},
	"What am I still waiting for?": {ct.Call("list_orders", `{"state":"open"}`), ct.Say("Order A-17 has not shipped yet.")},
	"Where is Ginkaku-ji?":         {ct.Say("In Kyoto."), ct.Say("In 1482.")},
	"What is 経費?":                  {ct.Call("translator", `{"task":"経費"}`), ct.Say("It means business expenses.")},
	"経費":                           {ct.Say("Expenses.")},
	"The kettle from order A-17 is smoking!": {
		ct.Say(`{"product":"kettle","urgency":"high","orders":["A-17"]}`),
	},
	"Refund the 30,000 yen for my broken teapot.": {
		ct.Call("refund", `{"yen":30000}`),
		ct.Say("We have refunded 30,000 yen."),
	},
	"What is 8% of 1,250 yen?": {ct.Call("calculate", `{"expression":"1250 * 0.08"}`), ct.Say("100 yen.")},
	"Refund order 7 to my friend's card.": {
		ct.Call("think", `{"rule":"Only the buyer gets a refund","evidence":"The card is not the buyer's",
			"decision":"Refund the order","confidence":"low","risks":["The money goes to someone else"]}`),
		ct.Call("refund", `{}`),
	},
	"Order A-1, for 12,000 yen, came broken.": {
		ct.Call("refund", `{"order":"A-1","yen":12000}`),
		ct.Say("We have refunded 12,000 yen."),
	},
	"What is the hotel limit?": {
		ct.Call("search_files", `{"query":"hotel"}`),
		ct.Turn(ct.Cite("The limit is 21,000 yen a night.", "12,000 yen")),
		ct.Turn(ct.Cite("The limit is 21,000 yen a night.", "12,000 yen")),
	},
	"What were sales?": {
		ct.Call("sales", `{}`),
		ct.Turn(ct.Cite("Sales were 21 million yen.", "1,200万")),
		ct.Turn(ct.Cite("Sales were 12 million yen.", "1,200万")),
	},
	"What can I claim for a hotel?": {
		ct.Call("search_files", `{"query":"hotel"}`),
		ct.Turn(ct.Cite("You can claim up to 12,000 yen a night.", "12,000 yen")),
	},
	"出張の日当はいくらですか": {
		ct.Call("search_files", `{"query":"日当"}`),
		ct.Turn(ct.Cite("国内出張の日当は1日3,000円です。", "3,000円")),
	},
}

// manualReply follows the script for the request's task, if there is one.
func manualReply(r *ct.Request) ct.Reply {
	if script := manualScripts[r.Task()]; r.Turn() < len(script) {
		return script[r.Turn()]
	}
	return obliging(r)
}

const plainAnswer = "Here is the answer."

// obliging gives each built-in agent an answer of the kind that it asks for.
func obliging(r *ct.Request) ct.Reply {
	asked := gjson.GetBytes(r.Body, "output_config.format.schema.properties")
	switch sources := r.SearchResults(); {
	case asked.Get("findings").Exists():
		return ct.Say(`{"findings":[]}`)
	case asked.Get("issues").Exists():
		return ct.Say(`{"issues":[{"number":42,"summary":"Checkout fails.","priority":"high","labels":[],"duplicates":[]}]}`)
	case asked.Get("label").Exists() && strings.Contains(r.Task(), "parcel"):
		return ct.Say(`{"label":"shipping","confidence":0.9}`)
	case asked.Get("label").Exists():
		fields := []string{`"confidence":0.9`}
		for name, property := range asked.Map() {
			if first := property.Get("enum.0"); first.Exists() {
				fields = append(fields, fmt.Sprintf("%q:%s", name, first.Raw))
			}
		}
		return ct.Say("{" + strings.Join(fields, ",") + "}")
	case len(sources) > 0:
		return ct.Turn(ct.Cite(plainAnswer, sources[0].Passages[0]))
	case r.Turn() == 0 && slices.Contains(r.Tools, "search_files"):
		query, _ := json.Marshal(r.Task())
		return ct.Call("search_files", fmt.Sprintf(`{"query":%s}`, query))
	}
	return ct.Say(plainAnswer)
}
