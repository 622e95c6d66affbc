package typecheck

import "github.com/microsoft/typescript-go/shim/checker"

// An earlier ZCode let a persona choose among tiers: tools "default", "readonly" or "none", and model "main" or "lite".

// ModelTierHint says what to write for one of the tiers of models, and else is empty.
func ModelTierHint(name string) string {
	switch name {
	case "main":
		return `model: "main" is from an earlier ZCode: remove it, and the role uses the run's model`
	case "lite":
		return `model: "lite" is from an earlier ZCode: name a model, remove it to use the run's, or make lite an alias in your settings`
	}
	return ""
}

// toolTierHint says what to write for a persona whose tools are a tier, and else is empty. The type
// is that of the persona, or of its tools.
func (s *Script) toolTierHint(got *checker.Type) string {
	if tools := s.Checker.GetPropertyOfType(got, "tools"); tools != nil {
		got = s.Checker.GetTypeOfSymbol(tools)
	}
	const old = "tools as one word is from an earlier ZCode: "
	switch {
	case !got.IsStringLike():
		return ""
	case got.IsStringLiteral() && got.AsLiteralType().Value() == "readonly":
		return old + `write access: "read-only" instead`
	case got.IsStringLiteral() && got.AsLiteralType().Value() == "none":
		return old + "write tools: [] for a role with none"
	case got.IsStringLiteral() && got.AsLiteralType().Value() == "default":
		return old + "remove it, and the role has every tool"
	}
	return old + `write access: "read-only" for "readonly", tools: [] for "none" and nothing for "default", or list the tools, as in ["read_file", "grep"]`
}
