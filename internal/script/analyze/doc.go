// Package analyze applies the rules that types cannot express, numbers a script's sites, and
// tells its plan.
//
// One walk over the syntax tree finds the facade's calls, by what each name is declared as, and
// hands each to its member's rule. A second follows values from site to site. Both accept a
// script that has type errors, and stay silent where a rule would only repeat one.
//
// # The plan
//
// A site is one call of the facade in the text. Its id counts from 1 for each kind, in the order of the syntax
// tree. A hole's id has the FNV-1a hash of its name, and the sites in its body are counted apart, so filling it
// renumbers nothing.
//
// A phase call labels the rest of its block, with the callbacks that are written there. A named function may be
// called from any phase, so its sites have none unless it has a phase call of its own.
//
// An edge says that one site's result reaches another's arguments. Conditions make no edges, and the order of
// statements is ignored, so a variable carries all that it is ever given. Code that cannot be followed is accepted,
// and leaves edges out.
//
// A script in Claude Code's dialect has no types. A global that only Node has is refused there only if every run
// would reach it, and is otherwise a warning.
package analyze
