package runtime

import (
	"slices"
	"strconv"

	"github.com/dop251/goja"
)

// shortList is the length below which V8 sorts by insertion alone.
const shortList = 64

// correctSorting replaces goja's sorting with a comparator, which takes -0 for less than 0.
func (s *Script) correctSorting() {
	tie := s.function(func(goja.FunctionCall) goja.Value { return s.vm.ToValue(0) })
	for _, prototype := range []*goja.Object{s.prototypeOf("Array"), s.prototypeOf("Int8Array").Prototype()} {
		for _, name := range []string{"sort", "toSorted"} {
			var original nativeFunc
			original = s.replaceMethod(prototype, name, func(call goja.FunctionCall) goja.Value {
				compare := asFunction(call.Argument(0))
				if compare == nil {
					return original(call)
				}
				// With all tied, goja checks the list, copies it for toSorted, and moves holes and undefined to its end.
				list := original(goja.FunctionCall{This: call.This, Arguments: []goja.Value{tie}}).ToObject(s.vm)
				sortInPlace(list, compare)
				return list
			})
		}
	}
}

// sortInPlace sorts the items of a list up to the first that is missing or undefined.
func sortInPlace(list *goja.Object, compare nativeFunc) {
	length := list.Get("length")
	if length == nil {
		return
	}
	var items []goja.Value
	for i := range int(length.ToInteger()) {
		item := list.Get(strconv.Itoa(i))
		if item == nil || goja.IsUndefined(item) {
			break
		}
		items = append(items, item)
	}
	mergeSort(items, func(later, earlier goja.Value) bool {
		return compare(goja.FunctionCall{This: goja.Undefined(), Arguments: []goja.Value{later, earlier}}).ToFloat() < 0
	})
	for i, item := range items {
		must(list.Set(strconv.Itoa(i), item))
	}
}

// An overtakes tells whether an item belongs before one that is now ahead of it.
type overtakes func(later, earlier goja.Value) bool

func mergeSort(items []goja.Value, overtakes overtakes) {
	if len(items) < shortList {
		insertionSort(items, overtakes)
		return
	}
	left, right := slices.Clone(items[:len(items)/2]), items[len(items)/2:]
	mergeSort(left, overtakes)
	mergeSort(right, overtakes)
	for i := 0; len(left) > 0; i++ {
		if len(right) > 0 && overtakes(right[0], left[0]) {
			items[i], right = right[0], right[1:]
		} else {
			items[i], left = left[0], left[1:]
		}
	}
}

// insertionSort makes the comparisons that V8 makes. So the order is Node's even if the comparator
// contradicts itself, as one does that gives NaN for some items.
func insertionSort(items []goja.Value, overtakes overtakes) {
	if len(items) < 2 {
		return
	}
	sorted, isFalling := 2, overtakes(items[1], items[0])
	for sorted < len(items) && overtakes(items[sorted], items[sorted-1]) == isFalling {
		sorted++
	}
	if isFalling {
		slices.Reverse(items[:sorted])
	}
	for ; sorted < len(items); sorted++ {
		item, low, high := items[sorted], 0, sorted
		for low < high {
			if middle := (low + high) / 2; overtakes(item, items[middle]) {
				high = middle
			} else {
				low = middle + 1
			}
		}
		copy(items[low+1:], items[low:sorted])
		items[low] = item
	}
}
