package app

import (
	"github.com/glmflow/glmflow/internal/executor/host"
	"github.com/glmflow/glmflow/internal/process/child"
)

// ChildCommand is the hidden command under which the binary calls workflow.ServeChild.
const ChildCommand = "__child"

// ownChild is the Child of every check, run and executor.
func ownChild() []string { return child.Self(ChildCommand) }

// newExecutor returns an executor whose commands cannot outlive this process.
func (a *App) newExecutor() *host.Executor {
	executor := host.New(a.settings, a.models)
	executor.Child = ownChild()
	return executor
}
