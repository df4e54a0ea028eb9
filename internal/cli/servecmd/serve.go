// Package servecmd has the commands that offer the agents to other programs: serve,
// worker, token and mcp.
package servecmd

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/internal/term"
	"github.com/shirabe-agent/shirabe/server"
	"github.com/shirabe-agent/shirabe/store"
)

const tokenVariable = "SHIRABE_TOKEN"

type serveOptions struct {
	nodeOptions
	basePath         string
	noWorker         bool
	uploadMB, keptMB int
}

// Serve returns the serve command.
func Serve(h *host.Host) *cobra.Command {
	o := new(serveOptions)
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the HTTP API and the web page, and do their runs",
		Long: `Serve the HTTP API and the web page, and do the runs that they are given. The URL
is the first line of stdout, and the log goes to stderr.

Every call needs a token. The first start at a terminal, or on loopback, makes one
and prints a link that signs in, unless SHIRABE_TOKEN is set; "shirabe token" makes
more. The limits given here are the most that a caller can have.`,
		Example: `  shirabe serve
  shirabe serve --max-cost 2 --agent bookkeeper.md --retention 30d
  shirabe serve --collection default,sales:Handbook=/srv/handbook
  SHIRABE_DB=postgres://db/shirabe shirabe serve --addr :8080 --no-worker`,
		Args: flags.Takes(),
		RunE: func(cmd *cobra.Command, _ []string) error { return serve(cmd.Context(), h, o) },
	}
	f := cmd.Flags()
	f.StringVar(&o.addr, "addr", "127.0.0.1:8080", "the `HOST:PORT` to listen on; port 0 picks a free one")
	f.Var(flags.Word(&o.basePath, "PATH"), "base-path", "serve under this path, for a proxy that does not strip it")
	f.BoolVar(&o.noWorker, "no-worker", false, `only accept runs, and leave them to "shirabe worker"`)
	f.Var(flags.Count(&o.uploadMB), "max-upload", fmt.Sprintf("the largest document, in MiB (default %d)", server.DefaultMaxUpload>>20))
	f.Var(flags.Count(&o.keptMB), "upload-quota", fmt.Sprintf("the most MiB of documents that a tenant can keep (default %d)", server.DefaultUploadQuota>>20))
	o.addFlags(f)
	return cmd
}

func serve(ctx context.Context, h *host.Host, o *serveOptions) error {
	base := strings.TrimSuffix(path.Clean("/"+o.basePath), "/")
	if strings.ContainsAny(base, "{}%?# \t") {
		return exit.Usage("--base-path: give a plain path, such as /shirabe")
	}
	n, err := openNode(ctx, h, &o.nodeOptions, !o.noWorker)
	if err != nil {
		return err
	}
	cfg := n.config
	cfg.Token = strings.TrimSpace(os.Getenv(tokenVariable))
	cfg.MaxUpload = int64(o.uploadMB) << 20
	cfg.UploadQuota = int64(o.keptMB) << 20
	handler, err := server.New(cfg)
	if err != nil {
		return err
	}
	if base != "" {
		mux := http.NewServeMux()
		mux.Handle(base+"/", http.StripPrefix(base, handler))
		handler = mux
	}
	listener, url, err := listen(ctx, o.addr, base)
	if err != nil {
		return err
	}
	defer listener.Close()
	addr, isTCP := listener.Addr().(*net.TCPAddr)
	isShared := isTCP && !addr.IP.IsLoopback()
	if isShared {
		cfg.Logger.WarnContext(ctx, "other machines can connect, and tokens travel in the clear; put a proxy with TLS in front")
	}
	if cfg.Token == "" {
		if err := welcome(ctx, n.store, cfg.Logger, url, isShared && !term.IsTerminal(os.Stderr)); err != nil {
			return err
		}
	} else if len(cfg.Token) < 20 {
		cfg.Logger.WarnContext(ctx, tokenVariable+" is short enough to be guessed; use 20 or more random characters")
	}
	if err := output.Text(url); err != nil {
		return err
	}
	return n.run(ctx, listener, handler)
}

// welcome makes the first token of a database, and says how to sign in with it. It makes
// none if stderr is the log of a deployment, which others may read.
func welcome(ctx context.Context, st *store.Store, log *slog.Logger, url string, stderrIsLog bool) error {
	tokens, err := st.Tokens(ctx)
	if err != nil {
		return err
	}
	if len(tokens) > 0 {
		log.InfoContext(ctx, "a token exists, so no sign-in link is printed; `shirabe token create --rights read,run,approve,curate` makes another")
		return nil
	}
	if stderrIsLog {
		log.WarnContext(ctx, "there is no token, and none is written to a log; `shirabe token create --rights read,run,approve,curate` makes one")
		return nil
	}
	_, secret, err := st.CreateToken(ctx, store.Token{Tenant: server.DefaultTenant, Name: "first", Rights: store.AllRights()})
	if err == nil {
		fmt.Fprintf(os.Stderr, "Sign in with this link. Its token is not shown again; `shirabe token create` makes another.\nBehind a proxy, put the proxy's address before #token.\n\n  %s/#token=%s\n\n", url, secret)
	}
	return err
}
