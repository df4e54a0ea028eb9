package askcmd

import (
	"time"

	"github.com/shirabe-agent/shirabe/claudetest"
)

const demoQuestion = "Was it worth converting the Lantern Isle ferry to batteries?"

// demoScript returns Claude's replies. Its first answer takes a figure from the column
// of the wrong year, and nothing here tells the checks so.
func demoScript(pace time.Duration) []claudetest.Reply {
	turn := func(blocks ...claudetest.Block) claudetest.Reply { return claudetest.Turn(blocks...).Paced(pace) }
	think, call, text, cite := claudetest.Thinking, claudetest.ToolUse, claudetest.Text, claudetest.Cite
	answer := func(thought, missed string) claudetest.Reply {
		return turn(
			think(thought),
			text("**Probably yes.** Cheaper energy repays the conversion within a decade, but the first winter was less reliable.\n\n- "),
			cite("The conversion cost 1,890,000 crowns.", "cost 1,890,000 crowns"), text("\n- "),
			cite("Energy cost 403,200 crowns in 2024 and 151,200 in 2025, so the conversion is repaid in 7.5 years.", "403,200"), text("\n- "),
			cite("The ferry missed "+missed+" crossings in 2025.", "Missed crossings"), text("\n- "),
			cite("The charger caused 24 of them.", "| charger | 24 |"), text("\n- "),
			cite("A notice in Japanese says 「寒波で北桟橋の充電器が止まった」: a cold spell stopped it.", "寒波"), text("\n"),
		)
	}
	return []claudetest.Reply{
		turn(
			think("I need what the conversion cost, what it saves, and what it did to the service."),
			call("search_files", `{"query":"cost of converting the ferry"}`),
			call("read_file", `{"path":"demo/annual-report.pdf"}`),
		),
		turn(
			think("The table gives the saving, so I can work out the payback. More crossings were missed, and the log may say why."),
			call("calculate", `{"expression":"1890000 / (403200 - 151200)"}`),
			call("query_tables", `{"sql":"SELECT cause, sum(crossings) AS missed FROM missed GROUP BY cause"}`),
			call("search_files", `{"query":"欠航 原因 充電器"}`),
		),
		answer("The money is clear, and so is the cause of the missed crossings.", "12"),
		answer("I read the column for 2024. The figure for 2025 is 31.", "31"),
	}
}

// demoVerdict finds no fault, so the one that the demo shows is found by code alone.
func demoVerdict(*claudetest.Request, string) (verdict, reason string) { return "supported", "" }
