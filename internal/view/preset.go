package view

import (
	"encoding/json"
	"strconv"
	"strings"
)

// A Preset is a chart, table, metrics or board with the reports that have filled it.
type Preset struct {
	Kind string          `json:"kind"`
	Spec json.RawMessage `json:"spec"`
	// Items holds a chart's points, a table's rows, a board's cards, or the reports of metrics.
	Items []json.RawMessage `json:"items"`
	// Values holds the newest value of each of the metrics.
	Values map[string]json.RawMessage `json:"values,omitempty"`

	rules struct {
		Key     string
		Metrics []struct{ Field string }
	}
	places map[string]int
}

// NewPreset returns a preset with no items yet.
func NewPreset(kind string, spec json.RawMessage) *Preset {
	p := &Preset{
		Kind:   kind,
		Spec:   spec,
		Items:  []json.RawMessage{},
		Values: map[string]json.RawMessage{},
		places: map[string]int{},
	}
	_ = json.Unmarshal(spec, &p.rules) // The spec was checked when it was declared.
	return p
}

// Add takes in a reported item. In a table or a board, it replaces the item with the same key.
func (p *Preset) Add(item json.RawMessage) {
	for _, metric := range p.rules.Metrics {
		if value := field(item, metric.Field); value != nil {
			p.Values[metric.Field] = value
		}
	}
	if p.rules.Key != "" {
		key := string(field(item, p.rules.Key))
		if place, known := p.places[key]; known {
			p.Items[place] = item
			return
		} else if key != "" {
			p.places[key] = len(p.Items)
		}
	}
	p.Items = append(p.Items, item)
}

// field follows a dot path into a value, and returns nil if it leads nowhere.
func field(value json.RawMessage, path string) json.RawMessage {
	for segment := range strings.SplitSeq(path, ".") {
		var object map[string]json.RawMessage
		var list []json.RawMessage
		if index, err := strconv.Atoi(segment); err == nil && json.Unmarshal(value, &list) == nil && index >= 0 &&
			index < len(list) {
			value = list[index]
		} else if json.Unmarshal(value, &object) == nil {
			value = object[segment]
		} else {
			return nil
		}
	}
	return value
}
