package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/glmflow/glmflow/internal/app"
	"github.com/glmflow/glmflow/internal/app/refusal"
	"github.com/glmflow/glmflow/internal/view"
)

const maxBodyBytes = 2 << 20

// A route is one kind of request that is answered with JSON. The page's types are generated from the routes.
type route struct {
	// method is GET or POST.
	method string
	// path comes after /api/.
	path string
	// body is the type of what a POST brings. It is nil for a GET.
	body reflect.Type
	// reply is the type of the answer.
	reply reflect.Type
	// serve returns a value of that type.
	serve func(*http.Request) (any, error)
}

// nothing is the body of a request that needs none, or the reply that has nothing to tell.
type nothing struct{}

func get[Reply any](path string, serve func(*http.Request) (Reply, error)) route {
	untyped := func(r *http.Request) (any, error) { return serve(r) }
	return route{http.MethodGet, path, nil, reflect.TypeFor[Reply](), untyped}
}

func post[Body, Reply any](path string, serve func(*http.Request, Body) (Reply, error)) route {
	untyped := func(r *http.Request) (any, error) {
		var body Body
		if _, needsNone := any(body).(nothing); !needsNone {
			decoder := json.NewDecoder(r.Body)
			decoder.DisallowUnknownFields()
			if err := decoder.Decode(&body); err != nil {
				return nil, fmt.Errorf("the body must be a JSON object of at most %d MiB: %w", maxBodyBytes>>20, err)
			}
		}
		return serve(r, body)
	}
	return route{http.MethodPost, path, reflect.TypeFor[Body](), reflect.TypeFor[Reply](), untyped}
}

func (rt route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
	value, err := rt.serve(r)
	reply(w, value, err)
}

// A problem is the reply to a request that failed.
type problem struct {
	// Code is the kind of refusal, for programs.
	Code refusal.Code `json:"code"`
	// Message names the cause, for people.
	Message string `json:"message"`
}

func problemOf(err error) problem {
	p := problem{app.CodeOf(err), err.Error()}
	if faults, ok := errors.AsType[*app.ScriptError](err); ok {
		p.Message = view.Diagnostics(faults.Program.Name, faults.Diagnostics)
	}
	return p
}

func reply(w http.ResponseWriter, value any, err error) {
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		p := problemOf(err)
		status := http.StatusBadRequest
		if strings.HasSuffix(string(p.Code), "_not_found") {
			status = http.StatusNotFound
		}
		w.WriteHeader(status)
		value = map[string]problem{"error": p}
	}
	_ = json.NewEncoder(w).Encode(value) // It fails only if the reader has gone.
}

// number returns a parameter of the query, or zero.
func number(r *http.Request, name string) int {
	n, _ := strconv.ParseInt(r.FormValue(name), 10, 32)
	return int(max(n, 0))
}
