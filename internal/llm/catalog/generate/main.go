// Command generate rewrites models.json in the current folder from the newest public catalogue, or
// from the address or path that is its argument. Run it as: go generate ./internal/llm/catalog
package main

import (
	"context"
	"flag"
	"log"
	"os"

	"github.com/glmflow/glmflow/internal/llm/catalog"
)

func main() {
	flag.Parse()
	newest, err := catalog.Import(context.Background(), flag.Arg(0), os.Environ())
	if err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile("models.json", newest.Over(catalog.BuiltIn()).Encode(), 0o644); err != nil {
		log.Fatal(err)
	}
}
