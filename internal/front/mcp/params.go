package mcp

import (
	"fmt"
)

func runIDParam() param {
	return param{name: "run_id", kind: "string", about: "The run's id, or a unique start of it", required: true}
}

func cwdParam() param {
	return param{name: "cwd", kind: "string", about: "The workspace, within the client's roots or the server's folders. Default: the server's own"}
}

func maxCharsParam() param {
	return param{name: "max_chars", kind: "integer", about: fmt.Sprint("Where long values are cut. Default ", defaultMaxChars), least: 1, most: 500_000}
}

func waitParam(usual int) param {
	return param{
		name: "wait_seconds", kind: "number", most: 600,
		about: fmt.Sprintf("How long to wait for it to end or to need an answer. Default %d. Keep it below your client's timeout", usual),
	}
}
