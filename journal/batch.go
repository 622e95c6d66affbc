package journal

import (
	"crypto/sha256"
	"encoding/hex"
	"hash/crc32"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/plainjson"
)

// A Batch is what one commit writes. The zero value is empty.
type Batch struct {
	// Events are appended to the run in this order.
	Events []Event
	// Durable makes the commit reach the disk before Commit returns. Without it, the commit survives the death
	// of the process, but perhaps not a loss of power.
	Durable bool

	// turns holds what AddTurns has added.
	turns []storedTurn
	// blobs holds what AddBlob has added.
	blobs []storedBlob
	// hasBlob holds their hashes, so that each is written once.
	hasBlob map[string]bool
}

// A storedTurn is a row of the turns table.
type storedTurn struct {
	// id is the SHA-256 of parent and data.
	id string
	// parent is the id of the turn before it, and is empty for the first of a conversation.
	parent string
	// data is the JSON of the facade.Turn.
	data string
}

// A storedBlob is a row of the blobs table.
type storedBlob struct {
	// hash is the SHA-256 of data.
	hash string
	// data is the content, which may be empty.
	data []byte
}

// AddBlob adds content to the batch, and returns the hash that it is stored under.
func (b *Batch) AddBlob(data []byte) string {
	hash := digest(data)
	if b.hasBlob == nil {
		b.hasBlob = map[string]bool{}
	}
	if !b.hasBlob[hash] {
		b.hasBlob[hash] = true
		b.blobs = append(b.blobs, storedBlob{hash, data})
	}
	return hash
}

// AddTurns extends the conversation whose last turn has the id head, and returns the id of its new
// last turn. An empty head starts a new conversation.
func (b *Batch) AddTurns(head string, turns []facade.Turn) (string, error) {
	for _, turn := range turns {
		data, err := marshal(turn)
		if err != nil {
			return "", err
		}
		stored := storedTurn{id: digest([]byte(head + data)), parent: head, data: data}
		b.turns = append(b.turns, stored)
		head = stored.id
	}
	return head, nil
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// checksumOf returns what is stored beside an event or a goal's entry, to notice damage.
func checksumOf(data []byte) int64 { return int64(crc32.ChecksumIEEE(data)) }

// marshal returns JSON as a string, which SQLite stores as text. Bytes would be stored as a blob.
func marshal(value any) (string, error) {
	data, err := plainjson.Marshal(value)
	return string(data), err
}
