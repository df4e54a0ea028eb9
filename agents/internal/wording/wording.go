// Package wording holds the text that the built-in agents share.
package wording

import (
	"strings"
	"time"

	"github.com/shirabe-agent/shirabe"
)

// Context tells Claude the date, and the language to write in unless lang is empty.
func Context(now time.Time, lang string) string {
	return strings.TrimSpace("Today is " + now.Format("Monday, 2 January 2006") + ". " + Language(lang))
}

// WithToday returns options that tell Claude today's date, unless they have a
// [shirabe.WithContextText] of their own.
func WithToday(options []shirabe.RunOption) []shirabe.RunOption {
	today := shirabe.WithContextText(Context(time.Now(), ""))
	return append([]shirabe.RunOption{today}, options...)
}

// Language is the sentence of a prompt that asks for lang, such as "ja".
func Language(lang string) string {
	switch lang {
	case "":
		return ""
	case "ja":
		lang = "Japanese"
	case "en":
		lang = "English"
	}
	return "Write in this language: " + lang + "."
}
