package runtime

import (
	"math"
	"slices"
	"strings"
	"time"
)

// parseDate gives what Date.parse gives in Node with UTC as the local time: milliseconds, or NaN.
//
// The standard defines only the ISO form. For the rest V8 follows old browsers: it reads as much of that
// form as there is, and then sorts the remaining numbers and words into the day, the time and the zone.
func parseDate(text string) float64 {
	p := dateParser{dateTokens: dateTokens{text}}
	if !p.readISO() {
		return math.NaN()
	}
	p.hasNumber = len(p.day) > 0
	for token := p.next(); token.kind != dateEnd; token = p.next() {
		if !p.readLoose(token) {
			return math.NaN()
		}
	}
	return p.instant()
}

// The methods of a dateParser that return a bool report whether the text can still be a date.
type dateParser struct {
	dateTokens
	// day holds up to three numbers in the order of the text, and clock up to four: hours to milliseconds.
	day, clock []int
	isISO      bool
	// hasNumber ends the part in which unknown words, such as the day of the week, are skipped.
	hasNumber bool
	// month is from 1 if the text names it, and meridiem is "am" or "pm" if it has one.
	month    int
	meridiem string
	// zoneSign is 0 until there is a zone. wantsZoneMinutes is set between the hours of "+01:00" and its minutes.
	zoneSign, zoneHours, zoneMinutes int
	wantsZoneMinutes                 bool
}

// readISO leaves what is not in the ISO form to readLoose, unless that comes after the T.
func (p *dateParser) readISO() bool {
	start := p.dateTokens
	switch first := p.next(); {
	case first.hasDigits(4):
		p.day = []int{first.number()}
	case first.sign() != 0 && p.peek().hasDigits(6):
		if year := p.next().number(); year != 0 || first.sign() > 0 {
			p.day = []int{first.sign() * year}
		} else {
			return true
		}
	default:
		p.dateTokens = start
		return true
	}
	for _, most := range []int{12, 31} {
		if !p.skip("-") {
			break
		}
		if !p.readTwoDigits(&p.day, 1, most) {
			return true
		}
	}
	if p.skip("t") {
		p.isISO = true
		return p.readISOClock() && p.readISOZone() && p.peek().kind == dateEnd
	}
	p.isISO = p.peek().kind == dateEnd
	return true
}

func (p *dateParser) readTwoDigits(into *[]int, least, most int) bool {
	if token := p.peek(); !token.hasDigits(2) || token.number() < least || token.number() > most {
		return false
	}
	*into = append(*into, p.next().number())
	return true
}

func (p *dateParser) readISOClock() bool {
	if !p.readTwoDigits(&p.clock, 0, 24) || !p.skip(":") || !p.readTwoDigits(&p.clock, 0, 59) {
		return false
	}
	if !p.skip(":") {
		return true
	}
	if !p.readTwoDigits(&p.clock, 0, 59) {
		return false
	}
	if !p.skip(".") {
		return true
	}
	fraction := p.next()
	p.clock = append(p.clock, fraction.milliseconds())
	return fraction.kind == dateNumber && (p.clock[0] < 24 || fraction.number() == 0)
}

func (p *dateParser) readISOZone() bool {
	if p.skip("z") || p.peek().sign() == 0 {
		return true
	}
	p.zoneSign = p.next().sign()
	if p.peek().hasDigits(4) {
		both := p.next().number()
		p.zoneHours, p.zoneMinutes = both/100, both%100
		return p.zoneHours < 24 && p.zoneMinutes < 60
	}
	var parts []int
	if !p.readTwoDigits(&parts, 0, 23) || !p.skip(":") || !p.readTwoDigits(&parts, 0, 59) {
		return false
	}
	p.zoneHours, p.zoneMinutes = parts[0], parts[1]
	return true
}

func (p *dateParser) readLoose(token dateToken) bool {
	isUTC := p.zoneSign != 0 && p.zoneHours == 0 && p.zoneMinutes == 0 && !p.wantsZoneMinutes
	switch {
	case token.kind == dateNumber:
		p.hasNumber = true
		return p.readNumber(token.number())
	case token.kind == dateWord:
		return p.readWord(token.text)
	case token.sign() != 0 && (isUTC || len(p.clock) > 0):
		p.hasNumber = true
		return p.readOffset(token.sign())
	}
	return !p.hasNumber || token.sign() == 0 && token.text != ")"
}

func (p *dateParser) readNumber(n int) bool {
	fitsClock := (len(p.clock) == 1 || len(p.clock) == 2) && n < 60 || len(p.clock) == 3 && n < 1000
	switch {
	case p.skip(":"):
		p.clock = append(p.clock, n)
		if p.skip(":") {
			p.clock = append(p.clock, 0)
			return len(p.clock) == 2
		}
		p.skip(".")
		return len(p.clock) <= 4
	case p.skip(".") && fitsClock:
		fraction := p.next()
		p.endClock(n, fraction.milliseconds())
		return fraction.kind == dateNumber
	case p.wantsZoneMinutes && n < 60:
		p.zoneMinutes, p.wantsZoneMinutes = n, false
		return true
	case fitsClock:
		p.endClock(n)
		after := p.peek()
		return after.kind == dateEnd || after.kind == dateSpace || after.text == "z" || after.sign() != 0
	}
	p.day = append(p.day, n)
	p.skip("-")
	return len(p.day) <= 3
}

// endClock adds the last parts of the time, and zeros for those that the text leaves out.
func (p *dateParser) endClock(parts ...int) {
	p.clock = slices.Concat(p.clock, parts, []int{0, 0, 0, 0})[:4]
}

func (p *dateParser) readWord(word string) bool {
	month := slices.IndexFunc(strings.Fields("jan feb mar apr may jun jul aug sep oct nov dec"), func(name string) bool {
		return strings.HasPrefix(word, name)
	})
	hours, isZone := map[string]int{
		"z": 0, "ut": 0, "utc": 0, "gmt": 0,
		"edt": -4, "est": -5, "cdt": -5, "cst": -6, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8,
	}[word]
	switch {
	case (word == "am" || word == "pm") && len(p.clock) > 0:
		p.meridiem = word
	case month >= 0:
		p.month = month + 1
		p.skip("-")
	case isZone && p.hasNumber:
		p.zoneSign, p.zoneHours, p.zoneMinutes, p.wantsZoneMinutes = -1, -hours, 0, false
	default:
		return !p.hasNumber && p.peek().kind != dateNumber
	}
	return true
}

// readOffset reads what follows the sign in +1, +01, +100, +0100 or +01:00.
func (p *dateParser) readOffset(sign int) bool {
	var digits dateToken
	if p.peek().kind == dateNumber {
		digits = p.next()
	}
	p.zoneSign, p.zoneHours, p.zoneMinutes = sign, digits.number(), 0
	if p.wantsZoneMinutes = p.peek().text == ":"; p.wantsZoneMinutes {
		return true
	}
	if len(digits.text) > 2 {
		p.zoneHours, p.zoneMinutes = digits.number()/100, digits.number()%100
	}
	return len(digits.text) >= 1 && len(digits.text) <= 4
}

// calendarDay takes a first number that cannot be a day for the year. Otherwise the year comes last.
func (p *dateParser) calendarDay() (year, month, day int) {
	n := append(p.day, 1, 1, 1)
	startsWithYear := p.isISO || n[0] < 1 || n[0] > 31
	switch {
	case p.month == 0 && startsWithYear:
		year, month, day = n[0], n[1], n[2]
	case p.month == 0:
		year, month, day = n[2], n[0], n[1]
	case startsWithYear:
		year, month, day = n[0], p.month, n[1]
	default:
		year, month, day = n[1], p.month, n[0]
	}
	switch {
	case p.isISO || year < 0 || year > 99:
	case year < 50:
		year += 2000
	default:
		year += 1900
	}
	return year, month, day
}

func (p *dateParser) instant() float64 {
	const maxMillis, maxYear, maxOffsetSeconds = 8.64e15, 1_000_000, math.MaxInt32
	year, month, day := p.calendarDay()
	p.endClock()
	hour, minute, second, millis := p.clock[0], p.clock[1], p.clock[2], p.clock[3]
	if p.meridiem != "" {
		if hour > 12 {
			return math.NaN()
		}
		if hour %= 12; p.meridiem == "pm" {
			hour += 12
		}
	}
	isDay := len(p.day) > 0 && year <= maxYear && month >= 1 && month <= 12 && day >= 1 && day <= 31
	isTime := hour < 24 && minute < 60 && second < 60 && millis < 1000 || hour == 24 && minute+second+millis == 0
	offset := p.zoneHours*3600 + p.zoneMinutes*60
	if !isDay || !isTime || offset > maxOffsetSeconds {
		return math.NaN()
	}
	local := time.Date(year, time.Month(month), day, hour, minute, second, 0, time.UTC)
	instant := float64(local.Unix()-int64(p.zoneSign*offset))*1000 + float64(millis)
	if math.Abs(instant) > maxMillis {
		return math.NaN()
	}
	return instant
}
