const role = agent("role");
const make = agent; // want 9001 "agent" "only be called directly"
const { grep } = files; // want 9001 "grep" "files.grep"
const { read: load } = files; // want 9001 "read: load" "files.read"
["a"].forEach(log); // want 9001 "log" "(x) => log(x)"
role.ask.call(role, "x"); // want 9001 "role.ask" "Agent.ask"
git["status"](); // want 9001 "git[\"status\"]" "git.status"
const bag = { phase }; // want 9001 "phase" "directly"
const send = channel<number>().send; // want 9001 "channel<number>().send" "Channel.send"
const typed = role.ask<number>; // want 9001 "role.ask" "directly"
let ask: Agent["ask"];
({ ask } = role); // want 9001 "ask" "directly"
function take({ ask }: Agent) {} // want 9001 "ask" "directly"

interface Askable { ask(text: string): PromiseLike<string> }
const hidden: unknown = agent(); // want 9001 "agent()" "hides"
(role as any).ask("x"); // want 9001 "role" "hides"
const alike = role satisfies Askable; // want 9001 "role" "hides"
function use(other: Askable) { return other.ask("x"); }
use(role); // want 9001 "role" "hides"
function give(): Askable { return role; } // want 9001 "role" "hides"
const arrow = (): object => ({ deep: { roles: [role] } }); // want 9001 "({ deep: { roles: [role] } })" "hides"
let slot: unknown;
slot = world; // want 9001 "world" "hides"
