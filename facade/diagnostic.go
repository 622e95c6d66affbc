package facade

// A Diagnostic is one fault that the check found in a script. Any diagnostic blocks the run.
type Diagnostic struct {
	// Code is TypeScript's own, or one of the analyzer's from 9001 up.
	Code int `json:"code"`
	// Line counts from 1 in the user's file.
	Line int `json:"line"`
	// Column counts from 1, in UTF-16 units.
	Column int `json:"column"`
	// Length is the width of the fault on its first line, in UTF-16 units.
	Length int `json:"length"`
	// Message says what is wrong.
	Message string `json:"message"`
	// Hint says what to do about it.
	Hint string `json:"hint"`
	// Source is the text of the line, or of the part around the fault if the line is long.
	Source string `json:"source"`
	// SourceColumn is the column at which Source starts. Zero means the start of the line.
	SourceColumn int `json:"sourceColumn,omitempty"`
}
