package servecmd

import (
	"net/http"

	"github.com/spf13/cobra"

	"github.com/shirabe-agent/shirabe/internal/cli/flags"
	"github.com/shirabe-agent/shirabe/internal/cli/host"
	"github.com/shirabe-agent/shirabe/internal/cli/output"
	"github.com/shirabe-agent/shirabe/server"
)

// Worker returns the worker command.
func Worker(h *host.Host) *cobra.Command {
	o := new(nodeOptions)
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Do the runs that a server has accepted",
		Long: `Do the runs that "shirabe serve" has queued in SHIRABE_DB. Start as many workers
as you need, each with the server's agents. SIGTERM hands their runs over.`,
		Example: `  SHIRABE_DB=postgres://db/shirabe shirabe worker --agent bookkeeper.md
  shirabe worker --concurrency 200 --addr 127.0.0.1:9090`,
		Args: flags.Takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx := cmd.Context()
			n, err := openNode(ctx, h, o, true)
			if err != nil {
				return err
			}
			if o.addr == "" {
				return n.run(ctx, nil, nil)
			}
			handler, err := monitoringOnly(n.config)
			if err != nil {
				return err
			}
			listener, url, err := listen(ctx, o.addr, "")
			if err != nil {
				return err
			}
			defer listener.Close()
			if err := output.Text(url); err != nil {
				return err
			}
			return n.run(ctx, listener, handler)
		},
	}
	cmd.Flags().StringVar(&o.addr, "addr", "", "serve /healthz and /metrics on `HOST:PORT`")
	o.addFlags(cmd.Flags())
	return cmd
}

// monitoringOnly serves /healthz and /metrics, and nothing else of the server.
func monitoringOnly(cfg server.Config) (http.Handler, error) {
	whole, err := server.New(cfg)
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /healthz", whole)
	mux.Handle("GET /metrics", whole)
	return mux, nil
}
