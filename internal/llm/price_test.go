package llm_test

import (
	"math"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

func TestCost(t *testing.T) {
	counted := modeltest.Reply{Usage: modeltest.Usage{Input: 3e6, Cached: 2e6, Output: 1e6}}
	server := modeltest.Script(t, counted, counted, raw(says("no usage")))
	if u := dial(t, server.URL, "glm-5.3").mustComplete(t).Usage; math.Abs(u.CostUSD-(1.40+2*0.26+4.40)) > 1e-9 || u.Unpriced {
		t.Errorf("a known price: %+v", u)
	}
	if u := dial(t, server.URL, "glm-9").mustComplete(t).Usage; u.CostUSD != 0 || !u.Unpriced || u.InputTokens != 3e6 {
		t.Errorf("an unknown price: %+v", u)
	}
	if u := dial(t, server.URL, "glm-5.3").mustComplete(t).Usage; u.Unpriced || !u.Estimated || u.CostUSD == 0 {
		t.Errorf("unknown tokens: %+v", u)
	}
}

func TestPricesFromSettings(t *testing.T) {
	const file = "[providers.custom.prices]\n'glm-5.3' = { input = 1, cached_input = 0.5, output = 10 }\nLocal = { input = 0, output = 0 }"
	counted := modeltest.Reply{Usage: modeltest.Usage{Input: 3e6, Cached: 2e6, Output: 1e6}}
	server := modeltest.Script(t, counted, counted, raw(says("no usage")))
	opts := llm.Options{Settings: settings(t, file, "GLMFLOW_BASE_URL="+server.URL)}
	for _, c := range []struct {
		name string
		want float64
	}{{"GLM-5.3$max", 12}, {"glm-5", 4.6}, {"local", 0}} {
		if u := open(t, opts, c.name).mustComplete(t).Usage; math.Abs(u.CostUSD-c.want) > 1e-9 || u.Unpriced {
			t.Errorf("%s: %+v", c.name, u)
		}
	}
}

func TestPriceAdviceCanBeFollowed(t *testing.T) {
	const name = "vendor/Model-1.5$low"
	s := open(t, llm.Options{Settings: settings(t, "", customURL)}, name)
	_, lines, _ := strings.Cut(s.client.PriceAdvice(s.model), "config.toml:\n")
	followed := settings(t, strings.ReplaceAll(lines, "<price>", "0"), customURL)
	if s.model.HasPrice() || !open(t, llm.Options{Settings: followed}, name).model.HasPrice() {
		t.Errorf("the advice is %s", s.client.PriceAdvice(s.model))
	}
}
