package cli

import (
	"bytes"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/shirabe-agent/shirabe"
	"github.com/shirabe-agent/shirabe/internal/textfile"
	"github.com/shirabe-agent/shirabe/models"
	"github.com/shirabe-agent/shirabe/platform/bedrock"
	"github.com/shirabe-agent/shirabe/platform/foundry"
	"github.com/shirabe-agent/shirabe/platform/vertex"
)

const modelsVariable = "SHIRABE_MODELS"

// client connects to the recipe's platform, with credentials from the environment.
func (r *recipe) client(ctx context.Context) (*shirabe.Client, error) {
	table, err := modelTable(r.ModelsFile)
	if err != nil {
		return nil, err
	}
	cfg := shirabe.ClientConfig{Models: table, InferenceGeo: os.Getenv("SHIRABE_INFERENCE_GEO")}
	switch r.Platform {
	case "bedrock":
		cfg.Platform, err = bedrock.FromEnv(ctx)
	case "vertex":
		cfg.Platform, err = vertex.FromEnv(ctx)
	case "foundry":
		cfg.Platform, err = foundry.FromEnv(ctx)
	}
	if err != nil {
		return nil, usageError{err}
	}
	return shirabe.NewClient(cfg)
}

// modelTable returns the built-in models, with those in the file at path if any.
func modelTable(path string) (*models.Table, error) {
	if path == "" {
		return models.Builtin(), nil
	}
	data, err := textfile.Read(path)
	if err != nil {
		return nil, usageError{err}
	}
	table, err := models.Builtin().Extend(bytes.NewReader(data))
	if err != nil {
		return nil, usage("%s: %w; `shirabe models --json` shows the form", path, err)
	}
	return table, nil
}

// modelIDs lists the models that are not retired, newest first.
func modelIDs(table *models.Table) (ids []string) {
	for _, m := range table.All() {
		if m.Status != models.Retired {
			ids = append(ids, m.ID)
		}
	}
	return ids
}

// likelyModel returns the model that a wrong id, such as "opus", was meant for, or "".
func likelyModel(id string) string {
	ids, typed := modelIDs(models.Builtin()), strings.NewReplacer(".", "-", " ", "-").Replace(strings.ToLower(id))
	if slices.Contains(ids, id) {
		return "" // it is right, and this account lacks it
	} else if i := slices.IndexFunc(ids, func(known string) bool { return strings.Contains(known, typed) }); i >= 0 {
		return ids[i]
	}
	return nearest(typed, ids)
}
