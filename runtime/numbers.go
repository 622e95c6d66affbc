package runtime

import (
	"math"
	"slices"

	"github.com/dop251/goja"
)

func (s *Script) correctNumbers() {
	s.replaceMethod(s.vm.Get("Math").ToObject(s.vm), "log10", func(call goja.FunctionCall) goja.Value {
		return s.vm.ToValue(log10(call.Argument(0).ToFloat()))
	})
	var original nativeFunc
	original = s.replaceMethod(s.prototypeOf("Number"), "toString", func(call goja.FunctionCall) goja.Value {
		text := original(call) // It checks the number and the radix.
		number, radix := call.This.ToFloat(), call.Argument(0).ToInteger()
		isExact := number == math.Trunc(number) && math.Abs(number) < 1<<53
		if radix == 0 || radix == 10 || isExact || math.IsNaN(number) || math.IsInf(number, 0) {
			return text
		}
		return s.vm.ToValue(inRadix(number, float64(radix)))
	})
}

// log10 is exact for powers of ten, which Go's is not: scripts count digits by rounding it down.
func log10(x float64) float64 {
	if !(x > 0) || math.IsInf(x, 0) {
		return math.Log(x)
	}
	// The logarithm of 2 is in two parts, of which the first can be multiplied without rounding.
	const logOfTwoHigh, logOfTwoLow = 3.01029995663611771306e-01, 3.69423907715893078616e-13
	fraction, exponent := math.Frexp(x)
	if x >= 1 {
		fraction, exponent = 2*fraction, exponent-1
	}
	twos := float64(exponent)
	// The conversions keep a processor from fusing the operations, which would round differently.
	return float64(twos*logOfTwoLow) + float64(math.Log10E*math.Log(fraction)) + float64(twos*logOfTwoHigh)
}

const radixDigits = "0123456789abcdefghijklmnopqrstuvwxyz"

// inRadix writes a number as V8 does: with only the digits that its precision decides, and then zeros.
func inRadix(number, radix float64) string {
	if number < 0 {
		return "-" + inRadix(-number, radix)
	}
	fraction, carry := fractionDigits(number, radix)
	whole := math.Floor(number) + carry
	var text []byte
	for ; whole/radix >= 1<<53; whole /= radix {
		text = append(text, '0')
	}
	for more := true; more; more = whole > 0 {
		digit := math.Mod(whole, radix)
		text, whole = append(text, radixDigits[int(digit)]), (whole-digit)/radix
	}
	slices.Reverse(text)
	if len(fraction) > 0 {
		text = append(text, '.')
	}
	for _, digit := range fraction {
		text = append(text, radixDigits[digit])
	}
	return string(text)
}

// fractionDigits returns the digits after the point, and 1 if rounding them carries into the whole part.
func fractionDigits(number, radix float64) (digits []int, carry float64) {
	rest := number - math.Floor(number)
	precision := max((math.Nextafter(number, math.Inf(1))-number)/2, math.SmallestNonzeroFloat64)
	for rest >= precision {
		rest, precision = float64(rest*radix), float64(precision*radix)
		digit := int(rest)
		digits, rest = append(digits, digit), rest-float64(digit)
		if roundsUp := rest > 0.5 || rest == 0.5 && digit%2 == 1; !roundsUp || rest+precision <= 1 {
			continue
		}
		for ; len(digits) > 0; digits = digits[:len(digits)-1] {
			last := &digits[len(digits)-1]
			if *last++; *last < int(radix) {
				return digits, 0
			}
		}
		return nil, 1
	}
	return digits, 0
}
