package otlp

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
)

const (
	prefix         = "OTEL_EXPORTER_OTLP_"
	tracesPath     = "v1/traces"
	defaultTimeout = 10 * time.Second
)

// setting returns the variable for traces, or else the one for every signal.
func setting(name string) string { return cmp.Or(variable("TRACES_"+name), variable(name)) }

func variable(name string) string { return strings.TrimSpace(os.Getenv(prefix + name)) }

// endpoint returns the address that spans are posted to. The variable for traces
// gives it whole, and the one for every signal gives its start.
func endpoint() (string, error) {
	standard := "https://localhost:4318"
	if strings.EqualFold(setting("INSECURE"), "true") {
		standard = "http://localhost:4318"
	}
	address, err := url.Parse(cmp.Or(setting("ENDPOINT"), standard))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return "", fmt.Errorf("%sENDPOINT is not an http or https URL, such as http://localhost:4318", prefix)
	}
	if variable("TRACES_ENDPOINT") == "" {
		address = address.JoinPath(tracesPath)
	}
	return address.String(), nil
}

// headers reads a list such as "api-key=secret,team=a%20b". Its error does not
// quote the list, which usually holds a credential.
func headers() (http.Header, error) {
	header := http.Header{}
	for pair := range strings.SplitSeq(setting("HEADERS"), ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		name, escaped, found := strings.Cut(pair, "=")
		value, err := url.PathUnescape(escaped)
		if !found || err != nil {
			return nil, fmt.Errorf("%sHEADERS is not a list of name=value with commas between, and %% written as %%25", prefix)
		}
		header.Set(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	return header, nil
}

// timeout returns the limit for one batch, with all its attempts.
func timeout() time.Duration {
	milliseconds, err := strconv.Atoi(setting("TIMEOUT"))
	if err != nil || milliseconds <= 0 {
		return defaultTimeout
	}
	return time.Duration(milliseconds) * time.Millisecond
}

// certificates returns whom to trust, and how to prove who we are.
func certificates() (*tls.Config, error) {
	config := new(tls.Config)
	if file := setting("CERTIFICATE"); file != "" {
		trusted, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("%sCERTIFICATE: %w", prefix, err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(trusted) {
			return nil, fmt.Errorf("%sCERTIFICATE: %s holds no PEM certificate", prefix, file)
		}
	}
	if file := setting("CLIENT_CERTIFICATE"); file != "" {
		own, err := tls.LoadX509KeyPair(file, setting("CLIENT_KEY"))
		if err != nil {
			return nil, fmt.Errorf("%sCLIENT_CERTIFICATE and its key: %w", prefix, err)
		}
		config.Certificates = []tls.Certificate{own}
	}
	return config, nil
}
