package platform_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/smithy-go/eventstream"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/claudetest"
	"github.com/shirabe-agent/shirabe/platform/bedrock"
)

const (
	awsRegion  = "ap-northeast-1"
	awsID      = "AKIDDUMMY"
	awsSecret  = "dummy-secret"
	awsSession = "dummy-session-token"
	bedrockKey = "dummy-bedrock-key"

	eventStream = "application/vnd.amazon.eventstream"
)

func awsCredentials() aws.CredentialsProvider {
	return credentials.NewStaticCredentialsProvider(awsID, awsSecret, awsSession)
}

func bedrockCloud() cloud {
	return cloud{
		name: "bedrock", unwrap: unwrapBedrock, stream: writeEventStream,
		lacks: []string{"threads", "inline", "on-demand", "diagnostics", "search", "counting", "models"},
		open: func(ctx context.Context, endpoint string) (shirabe.Platform, error) {
			return bedrock.New(ctx, bedrock.Config{Region: awsRegion, Credentials: awsCredentials(), Endpoint: endpoint})
		},
	}
}

// checkSignature signs the request again as it arrived.
func checkSignature(r *http.Request, body []byte) error {
	got := r.Header.Get("Authorization")
	if got == "Bearer "+bedrockKey {
		return nil
	}
	signed := regexp.MustCompile(`SignedHeaders=([^,]+)`).FindStringSubmatch(got)
	at, err := time.Parse("20060102T150405Z", r.Header.Get("X-Amz-Date"))
	if signed == nil || err != nil {
		return fmt.Errorf("not signed: %q", got)
	}
	again := must(http.NewRequestWithContext(r.Context(), r.Method, "http://"+r.Host+r.RequestURI, bytes.NewReader(body)))
	for name := range strings.SplitSeq(signed[1], ";") {
		if name != "host" && name != "content-length" {
			again.Header[http.CanonicalHeaderKey(name)] = r.Header.Values(name)
		}
	}
	sum := sha256.Sum256(body)
	err = v4.NewSigner().SignHTTP(r.Context(), must(awsCredentials().Retrieve(r.Context())), again, hex.EncodeToString(sum[:]), "bedrock", awsRegion, at)
	if want := again.Header.Get("Authorization"); err != nil || got != want {
		return fmt.Errorf("signature %q, want %q", got, want)
	}
	return nil
}

func unwrapBedrock(r *http.Request, body []byte) ([]byte, error) {
	if err := checkSignature(r, body); err != nil {
		return nil, err
	}
	path := regexp.MustCompile(`^/model/.*global\.anthropic\.(.+?)(-v1(:0)?)?/invoke(-with-response-stream)?$`).FindStringSubmatch(r.URL.Path)
	in := gjson.ParseBytes(body)
	switch {
	case path == nil:
		return nil, fmt.Errorf("no such path: %s", r.URL.Path)
	case in.Get("model").Exists() || in.Get("stream").Exists() || r.Header.Get("Anthropic-Version")+r.Header.Get("Anthropic-Beta") != "":
		return nil, errors.New("the model and streaming belong in the path, and the version and betas in the body")
	}
	version := in.Get("anthropic_version").Str
	if version == "bedrock-2023-05-31" {
		version = "2023-06-01"
	} else if path[2] != "" {
		return nil, fmt.Errorf("%s does not take version %q", path[1], version)
	}
	var betas []string
	for _, beta := range in.Get("anthropic_beta").Array() {
		betas = append(betas, beta.Str)
	}
	r.Header = http.Header{"Anthropic-Version": {version}, "Content-Type": {"application/json"}}
	if betas != nil {
		r.Header.Set("Anthropic-Beta", strings.Join(betas, ","))
	}
	r.URL.Path, r.URL.RawPath = "/v1/messages", ""
	body = must(sjson.DeleteBytes(must(sjson.DeleteBytes(body, "anthropic_version")), "anthropic_beta"))
	return sjson.SetBytes(must(sjson.SetBytes(body, "model", path[1])), "stream", path[4] != "")
}

func frame(kind, name string, payload []byte) []byte {
	m := eventstream.Message{Payload: payload}
	m.Headers.Set(":message-type", eventstream.StringValue(kind))
	m.Headers.Set(":"+kind+"-type", eventstream.StringValue(name))
	var out bytes.Buffer
	if err := eventstream.NewEncoder().Encode(&out, m); err != nil {
		panic(err)
	}
	return out.Bytes()
}

func writeEventStream(w http.ResponseWriter, events []byte) {
	w.Header().Set("Content-Type", eventStream)
	for line := range bytes.Lines(events) {
		if data, ok := bytes.CutPrefix(line, []byte("data: ")); ok {
			_, _ = w.Write(frame("event", "chunk", must(json.Marshal(map[string][]byte{"bytes": bytes.TrimSpace(data)}))))
		}
	}
}

// exception is a stream that begins a message and then fails.
func exception(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		writeEventStream(w, []byte(`data: {"type":"message_start","message":{"id":"msg_1","content":[],"model":"claude-sonnet-5-6","usage":{"input_tokens":9}}}`))
		_, _ = w.Write(frame("exception", name, []byte(`{"message":"Not now."}`)))
	}
}

func TestBedrockBrokenFramesAreRetried(t *testing.T) {
	whole := frame("event", "chunk", []byte(`{"bytes":""}`))
	odd := bytes.Clone(whole)
	odd[12+1+len(":message-type")] = 99 // no such type of header
	binary.BigEndian.PutUint32(odd[len(odd)-4:], crc32.ChecksumIEEE(odd[:len(odd)-4]))
	f := newFront(t, bedrockCloud(), claudetest.Say("Hello."))
	for _, body := range [][]byte{whole[:20], odd, []byte("<html>not a frame at all</html>")} {
		f.faults = append(f.faults, answer(200, string(body), "Content-Type", eventStream))
	}
	greet(t, f.platform(t))
}

func TestBedrockModelIDs(t *testing.T) {
	const older, current = "bedrock-2023-05-31", "2026-10-21"
	for _, tt := range []struct{ geography, model, path, version string }{
		{"", "", "global.anthropic.claude-sonnet-5-6", current},
		{"jp", "claude-opus-4-7", "jp.anthropic.claude-opus-4-7", current},
		{"", "claude-sonnet-9", "global.anthropic.claude-sonnet-9", current},
		{"", "claude-sonnet-4-6", "global.anthropic.claude-sonnet-4-6", older},
		{"", "claude-opus-4-6", "global.anthropic.claude-opus-4-6-v1", older},
		{"", "claude-haiku-4-5", "global.anthropic.claude-haiku-4-5-20251001-v1:0", older},
		{"jp", "us.anthropic.claude-opus-4-6-v1", "us.anthropic.claude-opus-4-6-v1", older},
		{"", "arn:aws:bedrock:us-east-1:1:application-inference-profile/x1", "arn:aws:bedrock:us-east-1:1:application-inference-profile%2Fx1", older},
	} {
		p := must(bedrock.New(t.Context(), bedrock.Config{Region: awsRegion, APIKey: bedrockKey, Geography: tt.geography}))
		url, body := outgoing(t, p, tt.model)
		want := "https://bedrock-runtime.ap-northeast-1.amazonaws.com/model/" + tt.path + "/invoke-with-response-stream"
		if version := gjson.Get(body, "anthropic_version").Str; strings.ReplaceAll(url, "%3A", ":") != want || version != tt.version {
			t.Errorf("%q goes to %s at version %s, want %s at %s", tt.model, url, version, want, tt.version)
		}
	}
}

func TestBedrockSignsEscapedPaths(t *testing.T) {
	f := newFront(t, bedrockCloud(), claudetest.Say("One."), claudetest.Say("Two."))
	for _, model := range []string{"claude-haiku-4-5", "arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-sonnet-5-6"} {
		if res, err := newAgent(f.platform(t), shirabe.Config{Model: model}).Run(t.Context(), "Count."); err != nil || res.Estimated {
			t.Errorf("%s: %+v, %v", model, res, err)
		}
	}
}

func TestBedrockConfigOverridesTheEnvironment(t *testing.T) {
	t.Setenv("AWS_BEARER_TOKEN_BEDROCK", "another-account")
	t.Setenv("ANTHROPIC_BEDROCK_BASE_URL", "http://127.0.0.1/elsewhere")
	f := newFront(t, bedrockCloud(), claudetest.Say("Hello."))
	greet(t, f.platform(t))
	if url, _ := outgoing(t, must(f.open(t.Context(), "")), ""); !strings.HasPrefix(url, "https://bedrock-runtime.") {
		t.Errorf("the request goes to %s", url)
	}
}

func TestBedrockFromEnv(t *testing.T) {
	f := newFront(t, bedrockCloud(), claudetest.Say("Hello."), claudetest.Say("Hello."))
	t.Setenv("ANTHROPIC_BEDROCK_BASE_URL", f.url)
	_, err := bedrock.FromEnv(t.Context())
	wantError(t, err, "set AWS_REGION")
	t.Setenv("AWS_REGION", awsRegion)
	_, err = bedrock.FromEnv(t.Context())
	wantError(t, err, "no usable AWS credentials")

	t.Setenv("AWS_ACCESS_KEY_ID", awsID)
	t.Setenv("AWS_SECRET_ACCESS_KEY", awsSecret)
	t.Setenv("AWS_SESSION_TOKEN", awsSession)
	greet(t, must(bedrock.New(t.Context(), bedrock.Config{})))
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	t.Setenv("AWS_BEARER_TOKEN_BEDROCK", bedrockKey)
	greet(t, must(bedrock.FromEnv(t.Context())))

	t.Setenv("AWS_BEARER_TOKEN_BEDROCK", "")
	f.wantProblems = true
	_, err = newAgent(must(bedrock.FromEnv(t.Context())), shirabe.Config{}).Run(t.Context(), "Greet me.")
	wantError(t, err, "signature")
	if len(f.problems) != 1 {
		t.Errorf("problems = %q, want only the wrong signature", f.problems)
	}
}

func TestBedrockBadConfig(t *testing.T) {
	for want, cfg := range map[string]bedrock.Config{
		`"" is not a region`:        {APIKey: bedrockKey},
		`"x.test/" is not a region`: {Region: "x.test/", APIKey: bedrockKey},
		"not a geography":           {Region: awsRegion, APIKey: bedrockKey, Geography: "us."},
		"or use FromEnv":            {Region: awsRegion},
		"exactly one":               {Region: awsRegion, APIKey: bedrockKey, Credentials: awsCredentials()},
		"not an http":               {Region: awsRegion, APIKey: bedrockKey, Endpoint: "localhost:1"},
	} {
		_, err := bedrock.New(t.Context(), cfg)
		wantError(t, err, want)
	}
	f := newFront(t, bedrockCloud())
	expired := aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) { return aws.Credentials{}, errors.New("expired") })
	p := must(bedrock.New(t.Context(), bedrock.Config{Region: awsRegion, Credentials: expired, Endpoint: f.url}))
	_, err := newAgent(p, shirabe.Config{}).Run(t.Context(), "Greet me.")
	wantError(t, err, "getting AWS credentials")
}

func TestBedrockWithAProfileOfAWSLogin(t *testing.T) {
	const session = "arn:aws:iam::111122223333:user/dummy"
	dir := t.TempDir()
	for name, text := range map[string]string{
		"config": "[default]\nregion = " + awsRegion + "\nlogin_session = " + session + "\n",
		fmt.Sprintf("%x.json", sha256.Sum256([]byte(session))): fmt.Sprintf(
			`{"accessToken":{"accessKeyId":%q,"secretAccessKey":%q,"sessionToken":%q,"accountId":"111122223333","expiresAt":"2999-01-01T00:00:00Z"},`+
				`"clientId":"dummy","refreshToken":"dummy","dpopKey":"dummy"}`, awsID, awsSecret, awsSession),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(dir, "config"))
	t.Setenv("AWS_LOGIN_CACHE_DIRECTORY", dir)
	t.Setenv("ANTHROPIC_BEDROCK_BASE_URL", newFront(t, bedrockCloud(), claudetest.Say("Hello.")).url)
	greet(t, must(bedrock.FromEnv(t.Context())))
}

func TestBedrockKnowsWhichProfilesCostMore(t *testing.T) {
	for _, tt := range []struct {
		geography, model string
		want             bool
	}{
		{"", "claude-sonnet-4-6", false},
		{"jp", "claude-sonnet-4-6", true},
		{"", "jp.anthropic.claude-sonnet-4-6", true},
		{"jp", "global.anthropic.claude-sonnet-4-6", false},
	} {
		p := must(bedrock.New(t.Context(), bedrock.Config{Region: awsRegion, APIKey: bedrockKey, Geography: tt.geography}))
		if got := p.IsRegional(tt.model); got != tt.want {
			t.Errorf("%+v: got %t", tt, got)
		}
	}
}
