const role = agent();
class Box { size = 1 }
role.ask<{ rows: { at: Date }[] }>("x"); // want 9002 "{ rows: { at: Date }[] }" "$.rows[].at is a Date"
role.ask<any>("x"); // want 9002 "any" "unknown"
role.ask<never>("x"); // want 9002 "never" "is never"
role.ask<void>("x"); // want 9002 "void" "undefined"
role.ask<bigint>("x"); // want 9002 "bigint" "is a bigint"
role.ask<symbol>("x"); // want 9002 "symbol" "is a symbol"
role.ask<object>("x"); // want 9002 "object" "Record<string, unknown>"
role.ask<{ p: string | undefined }>("x"); // want 9002 "{ p: string | undefined }" "name?: string"
role.ask<{ f(): void }>("x"); // want 9002 "{ f(): void }" "$.f is a function"
role.ask<Box>("x"); // want 9002 "Box" "class Box"
role.ask<Promise<number>>("x"); // want 9002 "Promise<number>" "is a promise"
role.ask<ReadonlyMap<string, number>>("x"); // want 9002 "ReadonlyMap<string, number>" "Record"
role.ask<[TypeError]>("x"); // want 9002 "[TypeError]" "$[0] is an Error"
role.ask<Uint8Array>("x"); // want 9002 "Uint8Array" "plain array"
role.ask<`id-${number}`>("x"); // want 9002 "`id-${number}`" "@pattern"
type Digit = 0 | 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9;
role.ask<`${Digit}${Digit}` | null>("x"); // want 9002 "`${Digit}${Digit}` | null" "101 members"
function generic<T>() { return role.ask<T[]>("x"); } // want 9002 "T[]" "type parameter"
interface Growing<T> { value: T; next: Growing<T[]> }
role.ask<Growing<number>>("x"); // want 9002 "Growing<number>" "100 types deep"
type Four<T> = { a: T; b: T; c: T; d: T };
type Wide<T> = Four<Four<Four<Four<T>>>>;
role.ask<Wide<Wide<Wide<Wide<number>>>>>("x"); // want 9002 "Wide<Wide<Wide<Wide<number>>>>" "256 KiB"

report(new Set([1])); // want 9002 "new Set([1])" "[...set]"
report(JSON.parse("1")); // want 9002 "JSON.parse(\"1\")" "is any"
report({ answer: role.ask("x") }); // want 9002 "{ answer: role.ask(\"x\") }" "$.answer is a promise"
report(undefined); // want 9002 "undefined" "undefined"
// ---
// An any that comes from a type error is no second fault.
const lost = missing(); // want 2304 "missing" "spelling"
report(lost);
report({ inner: lost.items });
interface Result { items: Missing[] } // want 2304 "Missing" "Missing"
agent("a", { model: lost }).ask<Result>("x");
const other: Gone = agent(); // want 2304 "Gone" "Gone"
// ---
function untyped(item) { report(item); } // want 7006 "item" "give the parameter a type"
