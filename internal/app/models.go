package app

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/glmflow/glmflow/internal/atomicfile"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/llm/catalog"
)

// A Catalog is what the settings say of models. It holds no key.
type Catalog struct {
	// Default is the default model's canonical name. If there is none, DefaultProblem says why.
	Default        string `json:"default,omitempty"`
	DefaultSource  string `json:"defaultSource,omitempty"`
	DefaultProblem string `json:"defaultProblem,omitempty"`
	// Fallback is that of the settings.
	Fallback []string `json:"fallback,omitempty"`
	// Facts says where prices and windows come from.
	Facts     Facts                 `json:"facts"`
	Providers []llm.ProviderListing `json:"providers"`
	Models    []llm.Listing         `json:"models"`
}

// Facts describe a catalogue of models.
type Facts struct {
	Source string    `json:"source"`
	Date   time.Time `json:"date"`
	Models int       `json:"models"`
	// File is the user's copy. It is set only when that has just been written.
	File string `json:"file,omitempty"`
}

func factsOf(c *catalog.Catalog) Facts {
	return Facts{Source: c.Source, Date: c.Date, Models: c.Count()}
}

// UpdateModels rewrites the user's copy of the catalogue from an address or a path, or from npm if
// source is empty. It keeps the models that the source lacks. After an error the copy is as it was.
func (a *App) UpdateModels(ctx context.Context, source string) (Facts, error) {
	fetched, err := catalog.Import(ctx, source, a.settings.ChildEnviron())
	if err != nil {
		return Facts{}, fmt.Errorf("the models were not updated: %w\nGive an address or a file that holds the archive of the npm package %s, "+
			"one of its files of models, or a models.json of glmflow's", err, catalog.Package)
	}
	facts := factsOf(fetched)
	// What the user names holds, even if it is older than what they have.
	current, _ := catalog.Load(a.settings.StateDir) // A copy that cannot be read is replaced.
	if fetched.Date.Before(current.Date) {
		a.warn(fmt.Sprintf("these facts are from %s, and replace newer ones from %s", fetched.Date.Format(time.DateOnly), current.Date.Format(time.DateOnly)))
		fetched.Date = current.Date
	}
	facts.File = catalog.File(a.settings.StateDir)
	if err := os.MkdirAll(a.settings.StateDir, 0o700); err != nil {
		return Facts{}, err
	}
	return facts, atomicfile.Write(facts.File, fetched.Over(current).Encode(), atomicfile.Options{Mode: 0o600, Flush: true})
}

// Catalog lists what is set up. It asks no provider.
func (a *App) Catalog() Catalog {
	c := Catalog{DefaultSource: a.settings.ModelSource, Providers: a.models.Providers(), Models: a.models.List()}
	known, err := catalog.Load(a.settings.StateDir)
	if err != nil {
		a.warn(err.Error())
	}
	c.Facts, c.Fallback = factsOf(known), slices.Clone(a.models.FallbackNames(nil))
	model, err := a.models.Resolve("")
	if c.Default = model.String(); err != nil {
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
	blankKeys(a.settings, texts...)
	return c
}

// blankKeys serves texts that quote settings, where a key may have been pasted in the wrong place.
func blankKeys(settings config.Settings, texts ...*string) {
	for _, secret := range settings.Secrets() {
		for _, text := range texts {
			*text = strings.ReplaceAll(*text, secret, "[redacted]")
		}
	}
}
