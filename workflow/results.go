package workflow

import "github.com/glmflow/glmflow/facade"

// mixesResults reports whether the conversation of an ask's role may hold asks for another type of result.
func (s *script) mixesResults(n *node) bool { return s.mixedSites[n.call.Site] }

// mixedSitesOf returns the ids of the asks that may share a conversation with an ask for another type of
// result. Text counts as a type, and a fork shares its parent's conversation.
func mixedSitesOf(sites []facade.Site) map[string]bool {
	// An ask in Claude Code's dialect has a role to itself.
	joins := func(site facade.Site) bool {
		return (site.Op == facade.OpAsk || site.Op == facade.OpFork) && site.Dialect != facade.DialectClaude
	}
	groups := siteGroups{}
	for _, site := range sites {
		if !joins(site) {
			continue
		}
		for _, role := range site.Roles {
			groups.join(site.ID, role)
		}
		if len(site.Roles) > 0 {
			continue
		}
		// The check has lost track of its role, which may be any.
		for _, other := range sites {
			if joins(other) {
				groups.join(site.ID, other.ID)
			}
		}
	}

	schemas, mixedGroups := map[string]string{}, map[string]bool{}
	for _, site := range sites {
		if site.Op != facade.OpAsk {
			continue
		}
		group := groups.of(site.ID)
		if schema, ok := schemas[group]; ok && schema != string(site.Schema) {
			mixedGroups[group] = true
		}
		schemas[group] = string(site.Schema)
	}
	mixed := map[string]bool{}
	for _, site := range sites {
		if site.Op == facade.OpAsk && mixedGroups[groups.of(site.ID)] {
			mixed[site.ID] = true
		}
	}
	return mixed
}

// siteGroups sorts sites into groups. It leads from a site's id to that of another in its group, and
// the site that leads nowhere names the group.
type siteGroups map[string]string

func (g siteGroups) of(id string) string {
	next, ok := g[id]
	if !ok {
		return id
	}
	g[id] = g.of(next)
	return g[id]
}

func (g siteGroups) join(a, b string) {
	if a, b = g.of(a), g.of(b); a != b {
		g[a] = b
	}
}
