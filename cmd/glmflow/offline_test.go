//go:build (interop || agents || clients) && unix

package main

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
)

// offline gives a user a proxy that refuses everything but loopback, which does not go through it.
// refused returns the hosts that it has been asked for.
func (u *user) offline() (refused func() []string) {
	var mu sync.Mutex
	var hosts []string
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		hosts = append(hosts, r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	u.t.Cleanup(proxy.Close)
	u.environ = append(u.environ, "HTTPS_PROXY="+proxy.URL, "HTTP_PROXY="+proxy.URL, "NO_PROXY=127.0.0.1")
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(hosts)
	}
}
