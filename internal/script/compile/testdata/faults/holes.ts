const body = async () => 1;
await hole("untyped"); // want 9012 "hole" "type argument"
await hole<number>(String(1)); // want 9012 "String(1)" "literal"
await hole<number>("  "); // want 9012 "\"  \"" "1 to 128"
const pending = hole<number>("pending"); // want 9012 "hole" "awaited on the spot"
await hole<number>("named", body); // want 9012 "body" "in place"
[1].map(async () => await hole<number>("each")); // want 9012 "hole" "array method"
await hole<number>("twice");
await hole<number>(" twice"); // want 9012 "\" twice\"" "line 8"
await hole<number>("Review"); // want 9012 "\"Review\"" "a phase is also named"
phase("Review");
await hole<number>("costarring");
await hole<number>("liquid"); // want 9012 "\"liquid\"" "same id"
await hole<number>("early", async () => late + hoisted()); // want 9012 "late" "declared after"
const late = 1;
function hoisted() { return 1; }
