// A syntax error hides the other faults.
world.run(String(missing));
const = 1; // want 1134 "=" "first syntax error" want 1134 "1" "first syntax error"
// ---
log("inside");
} // want 1128 "}" "closes nothing"
log("outside");
async function again() {
// ---
if (args.a) {
  log("a");
}} // want 1128 "}" "closes nothing"
// ---
for (const item of [1]) {
  if (item > 1) { // want 1005 "{" "never closed"
    log("big");
  log("next");
}
return 1;
// ---
function open() { // want 1005 "{" "never closed"
  log("a");
// ---
const text = `never ${1} closed; // want 1160 "\x60never ${1} closed;" "backtick"
log(text);
