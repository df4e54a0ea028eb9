package review

import (
	"encoding/json"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
)

type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name  string      `json:"name"`
				URI   string      `json:"informationUri"`
				Rules []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifRule struct {
		ID    string    `json:"id"`
		Short sarifText `json:"shortDescription"`
		Full  sarifText `json:"fullDescription"`
		Help  sarifText `json:"help"`
	}
	sarifInvocation struct {
		Successful    bool          `json:"executionSuccessful"`
		Notifications []sarifResult `json:"toolExecutionNotifications,omitempty"`
	}
	// A sarifResult with no rule is a notification.
	sarifResult struct {
		RuleID       string            `json:"ruleId,omitempty"`
		Level        string            `json:"level"`
		Message      sarifText         `json:"message"`
		Locations    []sarifLocation   `json:"locations"`
		Fingerprints sarifFingerprints `json:"partialFingerprints,omitzero"`
	}
	// Code scanning reads only this one, to follow an alert from commit to commit.
	sarifFingerprints struct {
		LineHash string `json:"primaryLocationLineHash"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region *sarifRegion `json:"region,omitempty"`
		} `json:"physicalLocation"`
	}
	sarifRegion struct {
		StartLine int       `json:"startLine"`
		Snippet   sarifText `json:"snippet"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
)

const unreviewedRule = "unreviewed"

// SARIF returns the report as a SARIF 2.1.0 log. A file that was not reviewed is
// an error among the results, since few viewers show that a run failed.
func (r *Report) SARIF() (json.RawMessage, error) {
	run := sarifRun{Results: []sarifResult{}}
	driver := &run.Tool.Driver
	driver.Name, driver.URI = "shirabe", "https://github.com/shirabe-agent/shirabe"
	driver.Rules = sarifRules()

	// A fingerprint leaves out the line and the wording, and numbers the copies of its code.
	copies := map[string]int{}
	identify := func(path, code string) sarifFingerprints {
		key := hash(path, squeeze(code))
		copies[key]++
		return sarifFingerprints{fmt.Sprintf("%s:%d", key, copies[key])}
	}
	for _, f := range r.Findings {
		result := newSarifResult(string(f.Severity), f.Severity.level(), f.Path, f.Title+f.caveat()+"\n\n"+f.explanation())
		result.Fingerprints = identify(f.Path, f.Code)
		if f.Location != Unlocated {
			result.Locations[0].Physical.Region = &sarifRegion{f.Line, sarifText{f.Code}}
		}
		run.Results = append(run.Results, result)
	}
	invocation := sarifInvocation{Successful: r.Complete}
	for _, s := range r.Unreviewed {
		result := newSarifResult(unreviewedRule, "error", s.Path, "Not reviewed: "+s.Reason)
		result.Fingerprints = identify(s.Path, "")
		run.Results = append(run.Results, result)
	}
	for _, s := range r.Skipped {
		invocation.Notifications = append(invocation.Notifications, newSarifResult("", "note", s.Path, "Skipped: "+s.Reason))
	}
	run.Invocations = []sarifInvocation{invocation}
	return json.Marshal(sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func sarifRules() (rules []sarifRule) {
	meanings := map[Severity]string{
		Critical: "The code can be exploited, or loses or corrupts data, in ordinary use.",
		High:     "The code gives wrong results, crashes or has a security weakness in realistic conditions.",
		Medium:   "The code fails in rare conditions, or is markedly slow or fragile.",
		Low:      "The code has a minor fault, or is harder to maintain than it need be.",
	}
	for _, severity := range Low.Enum() {
		rules = append(rules, sarifRule{
			ID:    severity,
			Short: sarifText{"A review finding of " + severity + " severity"},
			Full:  sarifText{meanings[Severity(severity)]},
			Help:  sarifText{"Claude wrote this finding, and may be wrong. The message says when the code fails, and how to fix it."},
		})
	}
	return append(rules, sarifRule{
		ID:    unreviewedRule,
		Short: sarifText{"A file that the review did not finish"},
		Full:  sarifText{"The review stopped short, so this file may have problems that are not listed."},
		Help:  sarifText{"Run the review again, with a higher limit if it reached one."},
	})
}

func newSarifResult(rule, level, path, message string) sarifResult {
	uri := url.URL{Path: path}
	if filepath.IsAbs(path) {
		uri.Scheme = "file"
	}
	var location sarifLocation
	location.Physical.Artifact.URI = uri.String()
	// In a SARIF message, brackets make links.
	message = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace(message)
	return sarifResult{RuleID: rule, Level: level, Message: sarifText{message}, Locations: []sarifLocation{location}}
}

func (s Severity) level() string {
	switch s {
	case Critical, High:
		return "error"
	case Medium:
		return "warning"
	}
	return "note"
}
