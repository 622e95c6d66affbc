// Package mcptools gives agents the tools of MCP servers: those in the settings, and Z.ai's.
//
// A server is connected on first use and shared by a launch's agents. It gets only the environment
// that is named for it, and no call is ever sent to it twice. Only LogIn asks a person to sign in.
//
// # Protocols and logins
//
// The initialize handshake is offered first, so that an older server never gets a first request that it does not
// know. If the server refuses it, the client connects again and speaks 2026-07-28, which has none. A result that
// asks for input or starts a task is an error for the model.
//
// A login belongs to the server's name, its exact address and the settings file that names it. So a project's
// server with the name of one of the user's does not get that token. Processes take turns at renewing, because a
// refresh token may work only once. A run never opens a browser, and each worker needs its own login.
package mcptools
