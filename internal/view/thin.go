package view

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// laneCards is how many cards of each lane a board's Drawing has.
const laneCards = 100

// thinBoard returns the indexes of the first cards of each lane, and the Drawing's LaneTotals.
func (p *Preset) thinBoard(d Drawing) (drawn, totals []int) {
	totals = make([]int, len(d.Lanes)+1)
	for i, item := range p.Items {
		lane := slices.Index(d.Lanes, cellText(field(item, d.Columns[0].Field)))
		if lane < 0 {
			lane = len(d.Lanes)
		}
		totals[lane]++
		if totals[lane] <= laneCards {
			drawn = append(drawn, i)
		}
	}
	return drawn, totals
}

// thinChart returns the indexes of the points to draw, and the Drawing's Unplaced. A chart with too many is cut
// into stretches of reports. Each keeps the lowest and the highest point of each column, so no spike is lost.
func (p *Preset) thinChart(d Drawing) (drawn []int, unplaced int) {
	stretches := len(p.Items)
	if stretches > drawnItems {
		stretches = max(1, (drawnItems-2)/(2*len(d.Columns)))
	}
	kept := map[int]bool{}
	for stretch := range stretches {
		from, to := stretch*len(p.Items)/stretches, (stretch+1)*len(p.Items)/stretches
		for c, column := range d.Columns {
			isX := c == 0
			// A stretch with no number in this column keeps its first point, which holds its place on the axis.
			lowest, highest := from, from
			low, high := math.Inf(1), math.Inf(-1)
			for i := from; i < to; i++ {
				cell := field(p.Items[i], column.Field)
				value, isPlaced := numberIn(cell)
				if !isPlaced || !isX && d.Scale == "log" && value <= 0 {
					if !isX && !isNothing(cell) {
						unplaced++
					}
					continue
				}
				if value < low {
					lowest, low = i, value
				}
				if value > high {
					highest, high = i, value
				}
			}
			kept[lowest], kept[highest] = true, true
		}
		kept[0], kept[len(p.Items)-1] = true, true
	}
	return slices.Sorted(maps.Keys(kept)), unplaced
}

// numberIn returns the finite number that a cell is, or that its text spells.
func numberIn(cell json.RawMessage) (float64, bool) {
	value, err := strconv.ParseFloat(strings.TrimSpace(cellText(cell)), 64)
	return value, err == nil && !math.IsInf(value, 0) && !math.IsNaN(value)
}
