package host

import (
	"bytes"
	"context"
	"os"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/cli/exit"
	"github.com/shirabe-agent/shirabe/internal/spec"
	"github.com/shirabe-agent/shirabe/internal/textfile"
	"github.com/shirabe-agent/shirabe/models"
	"github.com/shirabe-agent/shirabe/platform/bedrock"
	"github.com/shirabe-agent/shirabe/platform/foundry"
	"github.com/shirabe-agent/shirabe/platform/vertex"
)

// NewClient connects to the platform of the settings, with credentials from the
// environment.
func NewClient(ctx context.Context, s *spec.Settings) (*shirabe.Client, error) {
	table, err := ModelTable(s.ModelsFile)
	if err != nil {
		return nil, err
	}
	cfg := shirabe.ClientConfig{Models: table, InferenceGeo: os.Getenv("SHIRABE_INFERENCE_GEO")}
	switch s.Platform {
	case "bedrock":
		cfg.Platform, err = bedrock.FromEnv(ctx)
	case "vertex":
		cfg.Platform, err = vertex.FromEnv(ctx)
	case "foundry":
		cfg.Platform, err = foundry.FromEnv(ctx)
	}
	if err != nil {
		return nil, exit.Usage("%w", err)
	}
	return shirabe.NewClient(cfg)
}

// ModelTable returns the built-in models, with those in the file at path if any.
func ModelTable(path string) (*models.Table, error) {
	if path == "" {
		return models.Builtin(), nil
	}
	data, err := textfile.Read(path)
	if err != nil {
		return nil, exit.Usage("%w", err)
	}
	table, err := models.Builtin().Extend(bytes.NewReader(data))
	if err != nil {
		return nil, exit.Usage("%s: %w; `shirabe models --json` shows the form", path, err)
	}
	return table, nil
}
