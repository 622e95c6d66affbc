// Package runtime advances one script deterministically.
//
// It does no I/O and has no event loop. Given an outcome, it runs the script until every branch
// is blocked, and returns the new calls or the result. A script has no clock, no randomness and
// no local time zone, so the same outcomes in the same order always lead to the same calls.
//
// # Editions
//
// A program records the edition of the built-ins that it was checked with, so a stored run resumes as it began,
// faults and all. Edition 0 is goja's own. Edition 1 corrects sorting, date parsing, regular expressions,
// Math.log10, toString with a radix and corners of JSON to what Node 22 gives. To change what a built-in gives,
// raise dialect.BuiltIns, and make the change in edition.go for the new edition alone.
//
// Date.parse reads what V8 reads. As there, a date without a year is in 2001, and the only names of zones are UTC,
// GMT and those of the United States.
package runtime
