package modeltest

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
)

// The value types of the GGUF format that a tiny model needs.
const (
	ggufUint32  uint32 = 4
	ggufInt32   uint32 = 5
	ggufFloat32 uint32 = 6
	ggufBool    uint32 = 7
	ggufString  uint32 = 8
	ggufArray   uint32 = 9

	ggufVersion uint32 = 3
)

const ggufAlignment = 32

// A gguf is a model file that is being put together.
type gguf struct {
	facts, index, weights  bytes.Buffer
	factCount, tensorCount uint64
}

// A matrix is a tensor's weights, by row and column. One with a single row is a vector.
type matrix [][]float32

func newMatrix(rows, columns int, value float32) matrix {
	m := make(matrix, rows)
	for i := range m {
		m[i] = slices.Repeat([]float32{value}, columns)
	}
	return m
}

func put(to *bytes.Buffer, values ...any) {
	for _, value := range values {
		if text, isText := value.(string); isText {
			put(to, uint64(len(text)), []byte(text))
		} else if err := binary.Write(to, binary.LittleEndian, value); err != nil {
			panic(err)
		}
	}
}

func (g *gguf) fact(name string, value any) {
	g.factCount++
	put(&g.facts, name)
	switch value := value.(type) {
	case int:
		put(&g.facts, ggufUint32, uint32(value))
	case float64:
		put(&g.facts, ggufFloat32, float32(value))
	case bool:
		put(&g.facts, ggufBool, value)
	case string:
		put(&g.facts, ggufString, value)
	case []int32:
		put(&g.facts, ggufArray, ggufInt32, uint64(len(value)), value)
	case []float32:
		put(&g.facts, ggufArray, ggufFloat32, uint64(len(value)), value)
	case []string:
		put(&g.facts, ggufArray, ggufString, uint64(len(value)))
		for _, text := range value {
			put(&g.facts, text)
		}
	default:
		panic(fmt.Sprintf("a fact cannot be a %T", value))
	}
}

// tensor takes rows whose length is a multiple of 8, so that the next tensor is aligned too.
func (g *gguf) tensor(name string, weights matrix) {
	const float32Weights uint32 = 0
	g.tensorCount++
	shape := []uint64{uint64(len(weights[0]))}
	if len(weights) > 1 {
		shape = append(shape, uint64(len(weights)))
	}
	put(&g.index, name+".weight", uint32(len(shape)), shape, float32Weights, uint64(g.weights.Len()))
	for _, row := range weights {
		put(&g.weights, row)
	}
}

func (g *gguf) bytes() []byte {
	var file bytes.Buffer
	put(&file, []byte("GGUF"), ggufVersion, g.tensorCount, g.factCount, g.facts.Bytes(), g.index.Bytes())
	for file.Len()%ggufAlignment != 0 {
		file.WriteByte(0)
	}
	return append(file.Bytes(), g.weights.Bytes()...)
}
