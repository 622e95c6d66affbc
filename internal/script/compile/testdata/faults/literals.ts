const tool = "go", items = ["a", "b"], ok = items.length > 1;
world.run(tool, ["test"]); // want 9003 "tool" "the arguments may be computed"
world.run(`${tool}fmt`); // want 9003 "`${tool}fmt`" "literal"
world.run(); // want 2554 "run" "number of arguments"

phase(`round ${items.length}`); // want 9004 "`round ${items.length}`" "literal"
phase(" "); // want 9004 "\" \"" "blank"
ok && phase("Fix"); // want 9004 "phase(\"Fix\")" "statement"

if (ok) agent("qa");
else agent("qa"); // want 9005 "\"qa\"" "line 10"
for (const item of items) agent("each"); // want 9006 "\"each\"" "`each-${item}`"
items.map(() => agent("mapped")); // want 9006 "\"mapped\"" "once for each item"
Array.from(items, () => agent("from")); // want 9006 "\"from\"" "once for each item"

let name = "glm";
model(name); // want 9010 "name" "literal"
model(""); // want 9010 "\"\"" "empty"
agent("a", { model: name }); // want 9010 "name" "before the run"
const persona = { model: "glm" };
agent("b", persona); // want 9010 "persona" "as const"
agent("c", { ...persona, system: "x" }); // want 9010 "persona" "as const"
const annotated: AgentPersona = { model: String(args.model) }; // want 9010 "String(args.model)" "before the run"
agent("d", annotated);
model("no-such"); // want 9011 "\"no-such\"" "no provider has it"
agent("e", { model: ok ? "glm" : "no-such" }); // want 9011 "\"no-such\"" "no provider has it"

agent("f", { budget: { webSearch: items.length * 2 } }); // want 9013 "items.length * 2" "0 to 1024"
agent("g", { budget: { webSearch: 1025 } }); // want 9013 "1025" "0 to 1024"
agent("h", { budget: { webSearch: -1 } }); // want 9013 "-1" "0 to 1024"
agent("i", { budget: { webSearch: 1.5 } }); // want 9013 "1.5" "whole number"
