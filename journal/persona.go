package journal

import (
	"encoding/json"
	"reflect"

	"github.com/glmflow/glmflow/facade"
)

// A Persona is a role's as its asks get it, with what a file defines filled in. It is stored for people to read.
type Persona struct {
	facade.Persona
	// AgentType names that definition. Empty means none.
	AgentType string `json:"agentType,omitempty"`
}

// AddPersona adds one to the batch, and returns the hash of its blob. Roles with the same persona share that. It
// returns "" for a persona that says nothing.
func (b *Batch) AddPersona(persona Persona) string {
	if reflect.ValueOf(persona).IsZero() {
		return ""
	}
	data, _ := json.Marshal(persona) // It is plain data.
	return b.AddBlob(data)
}

// Persona returns the one that AddPersona has stored under a hash.
func (j *Journal) Persona(hash string) (persona Persona, err error) {
	if hash == "" {
		return persona, nil
	}
	data, err := j.Blob(hash)
	if err == nil && json.Unmarshal(data, &persona) != nil {
		err = j.fault("read", damaged("the persona %s cannot be read", hash))
	}
	return persona, err
}
