//go:build interop || agents || clients

package main

import (
	"context"
	"sync"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

// A playbook is a model that gives its replies in order, to those requests that offer tools.
type playbook struct {
	mu      sync.Mutex
	replies []modeltest.Reply
	// last is the body of the last such request.
	last string
}

func (m *playbook) add(replies ...modeltest.Reply) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.replies = append(m.replies, replies...)
}

func (m *playbook) next(body []byte, offersTools bool) modeltest.Reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !offersTools || len(m.replies) == 0 {
		return modeltest.Reply{Text: "A title"}
	}
	reply := m.replies[0]
	m.replies, m.last = m.replies[1:], string(body)
	return reply
}

func (m *playbook) heard() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.last
}

func serveUsual(t *testing.T, m *playbook) (url string) {
	return modeltest.Start(t, func(_ context.Context, r modeltest.Request) modeltest.Reply {
		return m.next(r.Body, len(r.Tools) > 0)
	}).URL
}
