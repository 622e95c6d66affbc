// Identity goes by declaration, so none of these is the facade's.
interface Node { children: Node[] }
type Agent = { name: string };
const files = ["a", "b"];
const report = (text: string) => text.length;
function phase(n: number) { return n; }
const world = { run: (cmd: string) => cmd };
const Atomics = 1, RegExp = 2;
const tree: Node = { children: [] }, someone: Agent = { name: "x" };
const sum = files.map(report).reduce((a, b) => a + b) + phase(Atomics + RegExp) + world.run(someone.name).length;
return sum === 6 && tree.children.length === 0 && /é/.test("é");
