// Package catalog holds the facts about vendors' models: prices, windows, images and efforts.
//
// They come from one data file, models.json, which is built in. The user may have a newer copy in
// the state folder, which is laid over it. Both are made by Import from a public catalogue, which
// the file credits.
package catalog

import (
	"bytes"
	_ "embed" // For the data file.
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/plainjson"
	"github.com/glmflow/glmflow/internal/textfile"
)

//go:generate go run ./generate

//go:embed models.json
var builtIn []byte

// maxFileBytes bounds one file of models, in either format.
const maxFileBytes = 16 << 20

// A Catalog is the content of a data file.
type Catalog struct {
	// Source names the public catalogue, and Date says when that was made.
	Source string    `json:"source"`
	Credit string    `json:"credit"`
	Date   time.Time `json:"date"`
	// Vendors holds the models by glmflow's name for their provider, and then by id in small letters.
	Vendors map[string]map[string]Model `json:"vendors"`
}

// A Model is what is known of one model at one vendor.
type Model struct {
	// Window is how many tokens it takes, and MaxOutput how many one reply may have. Zero means unknown.
	Window    int  `json:"window,omitempty"`
	MaxOutput int  `json:"maxOutput,omitempty"`
	Images    bool `json:"images,omitempty"`
	// Reasons says that it can think. Efforts are the levels that a request may name, from the lowest.
	Reasons bool     `json:"reasons,omitempty"`
	Efforts []string `json:"efforts,omitempty"`
	// Price is nil if it is not known. Tiers replace it for long requests, and are in rising order.
	Price *config.Price `json:"price,omitempty"`
	Tiers []Tier        `json:"tiers,omitempty"`
}

// A Tier is the price of all tokens of a request whose input is above a number of tokens.
type Tier struct {
	Above int64 `json:"aboveInputTokens"`
	config.Price
}

// BuiltIn returns the catalogue that the binary was built with.
func BuiltIn() *Catalog {
	c, err := decode(builtIn)
	if err != nil {
		panic("the built-in models.json: " + err.Error())
	}
	return c
}

// File returns the path of the user's copy.
func File(stateDir string) string { return filepath.Join(stateDir, "models.json") }

// Load returns the built-in catalogue together with the user's copy. Where both have a model, the
// newer one counts. If the copy cannot be used, it returns the built-in one and an error.
func Load(stateDir string) (*Catalog, error) {
	own := BuiltIn()
	if stateDir == "" {
		return own, nil
	}
	text, err := textfile.Read(File(stateDir), maxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return own, nil
	}
	var users *Catalog
	if err == nil {
		users, err = decode([]byte(text))
	}
	switch {
	case err != nil:
		return own, fmt.Errorf("the built-in prices are used, because %s cannot be: %w; remove it, or run: glmflow models --update", File(stateDir), err)
	case users.Date.Before(own.Date):
		return own.Over(users), nil
	}
	return users.Over(own), nil
}

// Over returns the catalogue with those models of an older one that it lacks. A model that has
// left the public catalogue so keeps its last price.
func (c *Catalog) Over(older *Catalog) *Catalog {
	merged := *c
	merged.Vendors = map[string]map[string]Model{}
	for _, layer := range []*Catalog{older, c} {
		for vendor, models := range layer.Vendors {
			if merged.Vendors[vendor] == nil {
				merged.Vendors[vendor] = map[string]Model{}
			}
			maps.Copy(merged.Vendors[vendor], models)
		}
	}
	return &merged
}

// Count returns the number of models.
func (c *Catalog) Count() int {
	count := 0
	for _, models := range c.Vendors {
		count += len(models)
	}
	return count
}

func decode(data []byte) (*Catalog, error) {
	var c Catalog
	if err := json.Unmarshal(data, &c); err != nil {
		return nil, err
	}
	for vendor, models := range c.Vendors {
		c.Vendors[vendor] = make(map[string]Model, len(models))
		for id, model := range models {
			c.Vendors[vendor][strings.ToLower(id)] = model
		}
	}
	return &c, c.check()
}

// check refuses figures that would switch a limit on cost off, or make every request overflow.
func (c *Catalog) check() error {
	if c.Count() == 0 {
		return errors.New("it lists no model")
	}
	for vendor, models := range c.Vendors {
		for id, model := range models {
			if err := model.check(); err != nil {
				return fmt.Errorf("the model %.100q %w", vendor+"/"+id, err)
			}
		}
	}
	return nil
}

func (m Model) check() error {
	const mostTokens = 1 << 30
	if min(m.Window, m.MaxOutput) < 0 || max(m.Window, m.MaxOutput) > mostTokens {
		return errors.New("has a window or an output limit that is out of range")
	}
	if m.Price != nil && !m.Price.IsValid() {
		return errors.New("has a price that is out of range")
	}
	var above int64
	for _, tier := range m.Tiers {
		if !tier.IsValid() || tier.Above <= above {
			return errors.New("has a tier that is out of range or out of order")
		}
		above = tier.Above
	}
	for _, effort := range m.Efforts {
		if !slices.Contains(facade.Efforts(), effort) {
			return fmt.Errorf("has the unknown effort %.20q", effort)
		}
	}
	return nil
}

// Encode writes the data file, with a line for each model so that a diff shows what has changed.
func (c *Catalog) Encode() []byte {
	var sections []string
	for _, vendor := range slices.Sorted(maps.Keys(c.Vendors)) {
		var lines []string
		for _, id := range slices.Sorted(maps.Keys(c.Vendors[vendor])) {
			lines = append(lines, plainjson.Text(id)+": "+plainjson.Text(c.Vendors[vendor][id]))
		}
		sections = append(sections, plainjson.Text(vendor)+": {\n"+strings.Join(lines, ",\n")+"\n}")
	}
	var file bytes.Buffer
	fmt.Fprintf(&file, "{\n\"source\": %s,\n", plainjson.Text(c.Source))
	fmt.Fprintf(&file, "\"credit\": %s,\n", plainjson.Text(c.Credit))
	fmt.Fprintf(&file, "\"date\": %s,\n", plainjson.Text(c.Date))
	fmt.Fprintf(&file, "\"vendors\": {\n%s\n}\n}\n", strings.Join(sections, ",\n"))
	return file.Bytes()
}
