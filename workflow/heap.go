package workflow

import "container/heap"

// A heapOf gives its items out in the order of less. The exported methods are for container/heap.
type heapOf[T any] struct {
	// items are in the order of a heap.
	items []T
	// less reports whether a comes out before b.
	less func(a, b T) bool
}

func (h *heapOf[T]) add(item T) { heap.Push(h, item) }

func (h *heapOf[T]) first() T { return h.items[0] }

func (h *heapOf[T]) takeFirst() T {
	item := h.first()
	heap.Pop(h)
	return item
}

func (h *heapOf[T]) Len() int           { return len(h.items) }
func (h *heapOf[T]) Less(i, j int) bool { return h.less(h.items[i], h.items[j]) }
func (h *heapOf[T]) Swap(i, j int)      { h.items[i], h.items[j] = h.items[j], h.items[i] }
func (h *heapOf[T]) Push(item any)      { h.items = append(h.items, item.(T)) }

func (h *heapOf[T]) Pop() any {
	last := h.items[len(h.items)-1]
	h.items = h.items[:len(h.items)-1]
	return last
}
