package analyze

import "github.com/microsoft/typescript-go/shim/ast"

// evalCall returns what a call gives. The result of one that is neither a site nor the script's
// own is taken to come from all that went into it.
func (f *flow) evalCall(node *ast.Node) *value {
	var owner, callee *value
	method := ""
	if r := receiver(node); r != nil {
		owner, method = f.eval(r), memberName(node.Expression()).Text()
	} else {
		callee = f.eval(node.Expression())
	}
	args := make([]*value, len(node.Arguments()))
	for i, arg := range node.Arguments() {
		args[i] = f.eval(arg)
	}

	if c := f.calls[node]; c != nil && c.site.ID != "" {
		return f.evalSite(c, owner, args)
	}
	if function := f.functionOf(node.Expression()); function != nil {
		callbacks, data := f.callbacks(node, args)
		for i, callback := range callbacks {
			if callback != nil {
				args[i] = callback.call(data) // as in pool(items, (item) => ...)
			}
		}
		return f.body(function).call(args...)
	}

	switch method {
	case "push", "unshift", "splice", "fill", "add", "set", "send":
		join(args...).flowTo(owner.written())
		return join(owner)
	case "all", "allSettled", "resolve":
		if len(args) == 1 && owner == nil {
			return args[0] // Promise's methods keep the items in their places
		}
	}
	callbacks, data := f.callbacks(node, args)
	data = join(owner, callee, data)
	result, replaced := &value{}, false
	for _, callback := range callbacks {
		if callback == nil {
			continue
		}
		switch method {
		case "filter", "find", "sort": // the callback only chooses among the items
			callback.call(data)
		case "reduce", "reduceRight":
			callback.call(data, data).flowTo(result)
		default:
			callback.call(data).flowTo(result)
			replaced = method == "map" || method == "flatMap" || method == "from" || method == "then"
		}
	}
	if !replaced {
		data.flowTo(result)
	}
	return result
}

// functionOf returns the script's own function that node is or names, or nil.
func (f *flow) functionOf(node *ast.Node) *ast.Node {
	if isInlineFunction(unwrap(node)) {
		return unwrap(node)
	}
	return f.functionAt(node)
}

// callbacks sorts a call's arguments into the script's functions, by position, and all the rest.
func (f *flow) callbacks(node *ast.Node, args []*value) (callbacks []*body, data *value) {
	callbacks = make([]*body, len(args))
	var rest []*value
	for i, arg := range node.Arguments() {
		if function := f.functionOf(arg); function != nil {
			callbacks[i] = f.body(function)
		} else {
			rest = append(rest, args[i])
		}
	}
	return callbacks, join(rest...)
}

// call passes arguments to b, and returns the result of this one call.
func (b *body) call(args ...*value) *value {
	result := b.result
	if !b.onTheSpot {
		result = &value{}
		b.result.link(link{to: result, kind: exit})
	}
	for i, arg := range args {
		parameter := b.parameter(i)
		if arg == nil || parameter == nil {
			continue
		}
		parameter.written().flowTo(arg.written())
		if b.onTheSpot {
			arg.flowTo(parameter)
		} else {
			arg.link(link{to: parameter, kind: entry})
			arg.link(link{to: result, parameter: parameter})
		}
	}
	return result
}

func (f *flow) evalSite(c *call, owner *value, args []*value) *value {
	result := &value{}
	f.results[c] = result
	if c.body != nil {
		args[len(args)-1].flowTo(result)
		args = args[:len(args)-1]
	}
	join(args...).flowTo(&value{argumentOf: c})
	owner.flowTo(&value{roleOf: c})
	return result
}
