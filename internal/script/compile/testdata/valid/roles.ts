// Ways of holding roles that keep their type, and names that only seem to break a rule.
type Role = ReturnType<typeof agent>;
const team: Record<string, Agent> = { a: agent(""), b: agent("") };
Object.keys(team), Object.entries(team);
const byName = new Map<string, Role>();
byName.set("c", agent());
let late;
late = agent();
const evolving = [];
evolving.push(agent());
async function open(): Promise<{ role: Agent }> { return { role: agent() }; }
function first<T extends Agent>(roles: T[]): T { return roles[0]; }
const narrow: Pick<Agent, "ask"> = first(Object.values(team));
const missing = undefined as Agent | undefined;
const reader = files;
const results: unknown[] = [await late.ask("x"), await evolving[0].ask("x"), await narrow.ask("x"), await (await open()).role.ask("x")];
results.push(await missing?.ask("x"), await (reader.read)("a"), 0);
for (let i = 0; i < 1; i++) agent("counted");
({ map: (f: () => Agent) => f() }).map(() => agent("not an array"));

const fixed = { model: "glm", budget: { webSearch: 0 } } as const, name = "glm";
const plain: AgentPersona = { system: "x" };
const withPersona = (persona: AgentPersona) => agent(undefined, persona);
agent("p", fixed), agent("q", { model: name }), agent("r", plain), agent("s", { model: model("glm") });

report({ none: [], maybe: [1].at(2), anything: args.x }, "below");
function declare() { artifact.table("below", { columns: [{ field: "a" }] }); }
let segmenter: Intl.Segmenter | undefined;
return results.length === 7 && /a/.exec("a")?.input === "a";
