// Package mcp serves workflows to models over the Model Context Protocol: a thin front on
// package app.
//
// The server holds no state about runs. Each call reads the settings and the journal afresh, and
// each run has a process of its own, so killing the server or its client loses nothing.
//
// Each tool is a struct that holds its arguments, from which its schema is derived. allTools lists them.
//
// # A binary that is replaced
//
// Over HTTP, the server tries the new binary on a spare port. Once no call is in flight, it runs that in the same
// process, on the same socket, so no call is cut and no connection refused. That is why it closes each connection
// after its call. Over stdio it can only add a notice to its replies. On Windows it must be restarted.
package mcp
