package setup

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/glmflow/glmflow/internal/app/prepare"
	"github.com/glmflow/glmflow/internal/atomicfile"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/llm/catalog"
)

// A Catalog is what the settings say of models. It holds no key.
type Catalog struct {
	// Default is the default model's full name. It is empty if there is none.
	Default string `json:"default,omitempty"`
	// DefaultSource names the setting or the variable that makes it the default.
	DefaultSource string `json:"defaultSource,omitempty"`
	// DefaultProblem says why there is none.
	DefaultProblem string `json:"defaultProblem,omitempty"`
	// Fallback is that of the settings.
	Fallback []string `json:"fallback,omitempty"`
	// Facts says where prices and windows come from.
	Facts Facts `json:"facts"`
	// Providers lists those that are set up.
	Providers []llm.ProviderListing `json:"providers"`
	// Models lists those that are known of them, and the aliases.
	Models []llm.Listing `json:"models"`
}

// Facts describe a catalogue of models.
type Facts struct {
	// Source is where they were taken from.
	Source string `json:"source"`
	// Date is when they held.
	Date time.Time `json:"date"`
	// Models counts those that it knows.
	Models int `json:"models"`
	// File is the user's copy. It is set only when that has just been written.
	File string `json:"file,omitempty"`
}

func factsOf(c *catalog.Catalog) Facts {
	return Facts{Source: c.Source, Date: c.Date, Models: c.Count()}
}

// UpdateModels rewrites the user's copy of the catalogue from an address or a path, or from npm if
// source is empty. It keeps the models that the source lacks. After an error the copy is as it was.
func UpdateModels(ctx context.Context, env *prepare.Env, source string) (Facts, error) {
	fetched, err := catalog.Import(ctx, source, env.Settings.ChildEnviron())
	if err != nil {
		return Facts{}, fmt.Errorf("the models were not updated: %w\nGive an address or a file that holds the "+
			"archive of the npm package %s, "+
			"one of its files of models, or a models.json of glmflow's", err, catalog.Package)
	}
	facts := factsOf(fetched)
	// What the user names holds, even if it is older than what they have.
	current, _ := catalog.Load(env.Settings.StateDir) // A copy that cannot be read is replaced.
	if fetched.Date.Before(current.Date) {
		env.Warn(fmt.Sprintf("these facts are from %s, and replace newer ones from %s",
			fetched.Date.Format(time.DateOnly), current.Date.Format(time.DateOnly)))
		fetched.Date = current.Date
	}
	facts.File = catalog.File(env.Settings.StateDir)
	if err := os.MkdirAll(env.Settings.StateDir, 0o700); err != nil {
		return Facts{}, err
	}
	return facts, atomicfile.Write(facts.File, fetched.Over(current).Encode(),
		atomicfile.Options{Mode: 0o600, Flush: true})
}

// ListModels lists what is set up. It asks no provider.
func ListModels(env *prepare.Env) Catalog {
	c := Catalog{DefaultSource: env.Settings.ModelSource, Providers: env.Models.Providers(), Models: env.Models.List()}
	known, err := catalog.Load(env.Settings.StateDir)
	if err != nil {
		env.Warn(err.Error())
	}
	c.Facts = factsOf(known)
	c.Fallback = slices.Clone(env.Models.FallbackNames(nil))
	model, err := env.Models.Resolve("")
	c.Default = model.String()
	if err != nil {
		c.DefaultProblem = err.Error()
	}
	texts := []*string{&c.Default, &c.DefaultProblem}
	for i := range c.Fallback {
		texts = append(texts, &c.Fallback[i])
	}
	for i := range c.Providers {
		texts = append(texts, &c.Providers[i].KeySource, &c.Providers[i].DisabledReason)
	}
	for i := range c.Models {
		m := &c.Models[i]
		texts = append(texts, &m.ID, &m.ModelID, &m.AliasOf, &m.DisabledReason)
	}
	prepare.BlankKeys(env.Settings, texts...)
	return c
}
