package config

import "math"

// defaultWarnCost is in US dollars.
const defaultWarnCost = 20

func (s *Settings) readWarnCost(root *table) {
	raw, present := value[any](root, "warn_cost", "")
	if !present {
		return
	}
	amount, isValid := warnCostOf(raw)
	if !isValid {
		root.refuse("warn_cost", "must be US dollars, as a number without quotes, or 0 for no warning")
	}
	s.WarnCost = amount
}

func warnCostOf(raw any) (amount float64, isValid bool) {
	switch number := raw.(type) {
	case int64:
		return float64(number), number >= 0
	case float64:
		return number, number >= 0 && !math.IsInf(number, 0)
	}
	return 0, false
}

// delaysCostWarning reports whether a value of warn_cost would warn later than the present one does, or never.
func (s *Settings) delaysCostWarning(raw any) bool {
	amount, isValid := warnCostOf(raw)
	return isValid && s.WarnCost > 0 && (amount == 0 || amount > s.WarnCost)
}
