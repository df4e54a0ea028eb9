package secret

import (
	"strings"
	"sync"
)

// A tokenForm is how one issuer's tokens look.
type tokenForm struct {
	// prefixes, with spaces between them, each begin a token. They stay visible.
	prefixes string
	// The rest of a token is at least so many bytes of a class.
	shortest int
	class    func(byte) bool
	// confirm, if set, must also accept the rest. It is for prefixes that
	// ordinary names begin with too.
	confirm func(rest string) bool
}

// tokenForms must have no prefix that is under two bytes.
var tokenForms = [...]tokenForm{
	{"sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-v1-", 20, isURLSafe, nil},               // Anthropic, OpenAI, OpenRouter
	{"sk- gsk_ xai- pplx- r8_ hf_", 30, isAlphanumeric, looksRandom},                       // other model hosts
	{"ghp_ gho_ ghu_ ghs_ ghr_", 30, isAlphanumeric, nil},                                  // GitHub
	{"github_pat_", 30, isURLSafe, nil},                                                    // GitHub
	{"glpat- glptt- gldt- glrt- glcbt- gloas- glsoat- GR1348941", 20, isDotted, nil},       // GitLab
	{"AKIA ASIA ABIA ACCA", 16, isUpperOrDigit, isAWSKeyID},                                // AWS
	{"ABSK bedrock-api-key-", 60, isBase64, nil},                                           // Amazon Bedrock
	{"AIza", 35, isURLSafe, nil},                                                           // Google
	{"GOCSPX- ya29. 1//0", 24, isDotted, looksRandom},                                      // Google OAuth
	{"xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xoxd- xapp-", 20, isURLSafe, looksRandom},  // Slack
	{"hooks.slack.com/services/ hooks.slack.com/workflows/", 30, isBase64, nil},            // Slack
	{"discord.com/api/webhooks/ discordapp.com/api/webhooks/", 60, isAnyBase64, nil},       // Discord
	{"sk_live_ sk_test_ rk_live_ rk_test_", 16, isAlphanumeric, nil},                       // Stripe
	{"whsec_", 24, isBase64, nil},                                                          // Standard Webhooks
	{"sq0atp- sq0csp-", 22, isURLSafe, nil},                                                // Square
	{"shpat_ shpca_ shppa_ shpss_", 32, isAlphanumeric, nil},                               // Shopify
	{"SG.", 60, isDotted, looksRandom},                                                     // SendGrid
	{"SK key-", 32, isHex, looksRandom},                                                    // Twilio, Mailgun
	{"xkeysib-", 64, isURLSafe, nil},                                                       // Brevo
	{"npm_", 36, isAlphanumeric, nil},                                                      // npm
	{"pypi-AgE", 50, isURLSafe, nil},                                                       // PyPI
	{"rubygems_ dop_v1_ doo_v1_ dor_v1_ dapi sbp_ pul-", 32, isHex, nil},                   // RubyGems, DigitalOcean, Databricks, Supabase, Pulumi
	{"dckr_pat_ sb_secret_ tskey- tvly- nfp_ figd_", 24, isURLSafe, looksRandom},           // Docker, Supabase, Tailscale, Tavily, Netlify, Figma
	{"hvs. hvb. dp.pt. dp.st. pscale_tkn_ pscale_pw_", 32, isDotted, looksRandom},          // Vault, Doppler, PlanetScale
	{"ATATT3 ATCTT3 sntrys_ sntryu_ glsa_ glc_ ops_eyJ", 32, isAnyBase64, looksRandom},     // Atlassian, Sentry, Grafana, 1Password
	{"lin_api_ ntn_ secret_ AKCp", 40, isAlphanumeric, looksRandom},                        // Linear, Notion, Artifactory
	{"PMAK- NRAK- HRKU-", 27, isURLSafe, nil},                                              // Postman, New Relic, Heroku
	{"AGE-SECRET-KEY-1", 58, isUpperOrDigit, nil},                                          // age
	{"eyJ", 30, isDotted, func(rest string) bool { return strings.Count(rest, ".") >= 2 }}, // JSON Web Tokens
	{"AccountKey= SharedAccessKey=", 40, isBase64, nil},                                    // Azure
}

func isAWSKeyID(rest string) bool { return len(rest) == 16 }

// shortestToken is the length of the shortest prefix with its rest.
const shortestToken = 20

// tokenPrefix is one of the prefixes of a form.
type tokenPrefix struct {
	text string
	form *tokenForm
}

// prefixesByFirstByte leaves only a few prefixes to try at each word.
var prefixesByFirstByte = sync.OnceValue(func() *[256][]tokenPrefix {
	var table [256][]tokenPrefix
	for i := range tokenForms {
		for prefix := range strings.FieldsSeq(tokenForms[i].prefixes) {
			table[prefix[0]] = append(table[prefix[0]], tokenPrefix{prefix, &tokenForms[i]})
		}
	}
	return &table
})

// findTokens finds what is known by how it begins, wherever a word begins.
func findTokens(text string) []finding {
	var findings []finding
	for i := 0; i+shortestToken <= len(text); {
		switch {
		case !isAlphanumeric(text[i]):
			i++
		case isEscaped(text, i):
			i++
		case i > 0 && text[i-1] == '%' && isDigit(text[i]):
			i += len("3D") // an escape in a URL
		default:
			token := tokenAt(text, i)
			if token == nil {
				i = skip(text, i, isAlphanumeric)
				continue
			}
			findings = append(findings, token)
			i = token[len(token)-1].end
		}
	}
	return findings
}

func tokenAt(text string, start int) finding {
	// So much of a token is judged, which bounds the cost of a near miss.
	const judged = 2 << 10
	for _, prefix := range prefixesByFirstByte()[text[start]] {
		if text[start+1] != prefix.text[1] || !strings.HasPrefix(text[start:], prefix.text) {
			continue
		}
		rest := span{start: start + len(prefix.text)}
		rest.end = skip(text[:min(len(text), start+judged)], rest.start, prefix.form.class)
		for rest.size() > 0 && text[rest.end-1] == '.' {
			rest.end-- // the end of a sentence
		}
		if rest.size() >= prefix.form.shortest && (prefix.form.confirm == nil || prefix.form.confirm(rest.of(text))) {
			if rest.end == start+judged {
				rest.end = skip(text, rest.end, prefix.form.class)
			}
			return finding{rest}
		}
	}
	if startsBareKey(text[start:]) {
		return keyFrom(text, span{start, skip(text, start, isBase64)}, len(text))
	}
	return nil
}
