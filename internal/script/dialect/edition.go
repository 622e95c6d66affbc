package dialect

// BuiltIns is the edition of JavaScript's built-ins that a new program runs with, as facade.Program records it.
// Raise it with any change to what a built-in gives, and keep the old behavior for the editions below.
const BuiltIns = 1
