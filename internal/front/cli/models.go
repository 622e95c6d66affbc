package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/setup"
	"github.com/glmflow/glmflow/internal/view"
)

func (c *cli) modelsCommand() *cobra.Command {
	var update bool
	command := &cobra.Command{
		Use:   "models [--update [SOURCE]]",
		Short: "List the providers, models and aliases that are set up, or refresh their prices",
		Args:  arguments(0, 1),
		RunE: c.withApp(func(ctx context.Context, a *app.App, args []string) error {
			switch {
			case update:
				return c.updateModels(ctx, a, strings.Join(args, ""))
			case len(args) > 0:
				return errors.New("a source is for --update; add that, or leave the source out")
			case c.json:
				c.printJSON(setup.ListModels(a.Env()))
			default:
				c.printCatalog(setup.ListModels(a.Env()))
			}
			return nil
		}),
	}
	command.Flags().BoolVar(&update, "update", false,
		"refresh prices, windows and efforts from npm, or from the address or file SOURCE")
	return command
}

func (c *cli) updateModels(ctx context.Context, a *app.App, source string) error {
	facts, err := setup.UpdateModels(ctx, a.Env(), source)
	if err != nil {
		return err
	}
	if c.json {
		c.printJSON(facts)
	} else {
		c.print(view.Clean(fmt.Sprintf("Read %d models from %s, into %s\n",
			facts.Models, editionOf(facts), facts.File)))
	}
	return nil
}

func editionOf(facts setup.Facts) string {
	return fmt.Sprintf("%s (%s)", facts.Source, facts.Date.Format(time.DateOnly))
}

func (c *cli) printCatalog(catalog setup.Catalog) {
	headline := "Default: " + catalog.Default
	if catalog.DefaultProblem != "" {
		headline = "No default: " + catalog.DefaultProblem
	} else if catalog.DefaultSource != "" {
		headline += " (from " + catalog.DefaultSource + ")"
	}
	if catalog.Fallback != nil {
		headline += "\nFallback: " + strings.Join(catalog.Fallback, ", ")
	}
	c.print(view.Clean(headline) + "\n")

	var notes string
	providers := [][]string{{"PROVIDER", "PROTOCOL", "SERVER", "KEY FROM"}}
	for _, p := range catalog.Providers {
		providers = append(providers, []string{p.ID, p.Protocol, cmp.Or(p.Host, "-"), cmp.Or(p.KeySource, "-")})
		if p.DisabledReason != "" {
			notes += "\nProvider " + p.ID + " cannot be used: " + p.DisabledReason + "\n"
		}
		if p.Caution != "" {
			notes += "\nCaution for " + p.ID + ": " + p.Caution + ".\n"
		}
	}
	models, aliases := [][]string{
		{"MODEL", "WINDOW", "IMAGES", "USD FOR 1M: IN / CACHED / CACHE WRITE / OUT"},
	}, [][]string{{"ALIAS", "MODEL"}}
	for _, m := range catalog.Models {
		price, images := "unknown", "no"
		if m.Images {
			images = "yes"
		}
		if p := m.Price; p != nil {
			price = fmt.Sprintf("%.6g / %.6g / %.6g / %.6g", p.Input, p.CachedInput, p.CacheWrite, p.Output)
		}
		for _, tier := range m.PriceTiers {
			price += fmt.Sprintf("; above %d tokens %.6g / %.6g / %.6g / %.6g",
				tier.Above, tier.Input, tier.CachedInput, tier.CacheWrite, tier.Output)
		}
		switch {
		case m.ProviderID == "":
			notes += "\nAlias " + m.ID + " cannot be used: " + m.DisabledReason + "\n"
			fallthrough
		case m.AliasOf != "":
			aliases = append(aliases, []string{m.ID, m.AliasOf})
		case m.ContextWindow == 0:
			models = append(models, []string{m.ID, "-", "-", "-"})
		default:
			models = append(models, []string{m.ID, strconv.Itoa(m.ContextWindow), images, price})
		}
	}
	for _, rows := range [][][]string{providers, models, aliases} {
		if len(rows) > 1 {
			c.print("\n" + view.Columns(rows))
		}
	}
	if len(models) > 1 {
		notes += "\nList prices are from " + editionOf(catalog.Facts) + ". To refresh them: glmflow models --update\n"
	}
	c.print(view.Clean(notes))
}
