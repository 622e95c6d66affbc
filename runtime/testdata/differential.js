export const meta = { name: "differential", description: "Calls the built-ins with seeded inputs" };
// The same text runs in glmflow and in Node. It returns a line for each call: the inputs, and what came out.

let state = args.seed;
const below = (n) => {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return Math.floor((state / 2 ** 32) * n);
};
const pick = (choices) => choices[below(choices.length)];
const word = (choices) => pick(choices.split(" "));
const list = (most, make) => Array.from({ length: below(most + 1) }, (_, i) => make(i));

const plain = (_, value) => {
  if (value instanceof Set || value instanceof Map || ArrayBuffer.isView(value)) return [...value];
  if (Object.is(value, -0)) return "<-0>";
  const hasNoJSON = value === undefined || typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value));
  return hasNoJSON ? `<${value}>` : value;
};
const lines = [];
function probe(name, inputs, call) {
  const shown = JSON.stringify(inputs, plain);
  let outcome;
  try {
    outcome = JSON.stringify(call(...inputs), plain);
  } catch (error) {
    outcome = `throws ${error.name}`;
  }
  lines.push(`${name} ${shown} gives ${outcome}`);
}
const method = (self, name, ...rest) => probe(name, [self, ...rest], () => self[name](...rest));

const pieces = ["a", "b", "A", "ab", "1", "20", " ", "\n", "\r\n", "\t", "-", "/", "é", "e\u0301", "ß", "İ", "中", "😀", "😎", "\ud83d", "\u00a0", '"', "\\", "$&"];
const text = () => list(6, () => pick(pieces)).join("");
const index = () => pick([0, 1, 2, 3, -1, -2, 9, 1.5, NaN, Infinity, undefined]);
const number = () => pick([
  () => below(2000) - 1000,
  () => (below(200000) - 100000) / 1000,
  () => below(1000) / (1 + below(1000)),
  () => Number(`${below(1000)}.${below(1000)}e${below(60) - 30}`),
  () => pick([0, -0, 0.5, 2.5, -1.5, 1.005, 1e21, 2 ** 53, 2 ** 31, 5e-324, NaN, Infinity]),
])();
const value = (depth = 0) => pick([
  text,
  number,
  () => pick([true, null, undefined]),
  () => (depth < 2 ? list(3, () => value(depth + 1)) : []),
  () => Object.fromEntries(list(depth < 2 ? 3 : 0, () => [word("a b 2 1 é"), value(depth + 1)])),
])();

function strings() {
  method(text(), word("slice substring substr at charAt charCodeAt codePointAt"), index(), index());
  method(text(), word("indexOf lastIndexOf includes startsWith endsWith split"), pick([...pieces, ""]), index());
  method(text(), word("trim trimStart trimEnd toUpperCase toLowerCase isWellFormed toWellFormed"));
  method(text(), word("padStart padEnd"), below(12), text());
  method(text(), word("replace replaceAll"), pick([...pieces, ""]), word("x $& $$ $` $' $1"));
  method(text(), "normalize", word("NFC NFD NFKC NFKD"));
  const name = () => list(4, () => word("a b A B é 1 2 10 _ - .")).join("");
  method(name(), "localeCompare", name(), "en", pick([{}, { sensitivity: "base" }, { caseFirst: "upper" }]));
  method(text().toWellFormed(), word("toLocaleUpperCase toLocaleLowerCase"), word("en tr"));
  probe("encodeURIComponent", [text()], encodeURIComponent);
}

function numbers() {
  method(number(), word("toFixed toPrecision toExponential"), below(22));
  method(number(), "toString", 2 + below(35));
  method(number(), "toLocaleString", word("en-US de-DE"));
  const name = word("round floor ceil trunc sign abs sqrt fround min max imul clz32");
  probe(name, [number(), number()], Math[name]);
  probe("log10", [Number(`1e${below(60) - 30}`)], Math.log10);
  probe("operators", [number(), number()], (a, b) => [a + b, a - b, a * b, a / b, a % b, a | 0, a >>> b, -a, `${a}`]);
  const numeral = list(4, () => word("1 0 25 . e - + f px ,")).join("");
  probe("parse", [numeral], (s) => [Number(s) + 0, parseInt(s), parseInt(s, 16), parseFloat(s)]);
}

function lists() {
  const items = list(6, () => pick([1, 2, 10, "a", "1", NaN, -0, null, undefined]));
  method([...items], word("slice splice toSpliced at copyWithin fill with indexOf lastIndexOf includes"), index(), index());
  method([...items], word("sort toSorted toReversed join"));
  const sets = [0, 1].map(() => new Set(list(4, () => below(5))));
  method(sets[0], word("union intersection difference symmetricDifference isSubsetOf isSupersetOf isDisjointFrom"), sets[1]);
  probe("groupBy", [items], (all) => [Object.groupBy(all, (item) => typeof item), Map.groupBy(all, (item) => item)]);
  probe("iterator", [items, below(4)], (all, n) => all.values().filter(Boolean).drop(1).flatMap((x) => [x, x]).take(n).toArray());

  const orders = {
    rising: (a, b) => a.key - b.key,
    negated: (a, b) => -(a.key - b.key),
    multiplied: (a, b) => (a.key - b.key) * -1,
    neverTied: (a, b) => (a.key > b.key ? 1 : -1),
    boolean: (a, b) => a.key > b.key,
  };
  const keys = list(pick([5, 20, 60, 60, 150]), () => below(4));
  if (keys.length < 64 && below(2)) keys[below(keys.length)] = undefined;
  probe("sort", [word("sort toSorted"), pick(Object.keys(orders)), keys], (sort, order) =>
    keys.map((key, id) => ({ key, id }))[sort](orders[order]).map((item) => item.id));
  probe("typed sort", [word("sort toSorted"), list(9, () => below(40))], (sort, all) =>
    Uint8Array.from(all)[sort]((a, b) => -((a >> 3) - (b >> 3))));
}

function json() {
  probe("stringify", [value(), pick([undefined, 2, "\t", "→"])], (v, indent) => JSON.stringify(v, null, indent));
  const source = JSON.stringify(value()) ?? "";
  probe("parse", [source], JSON.parse);
  probe("parse a part", [source.slice(0, below(source.length))], JSON.parse);
  probe("revive", [source], (s) => JSON.parse(s, (key, v, context) => (key === "b" ? undefined : context.source ?? v)));
  probe("structuredClone", [value()], structuredClone);
}

function patterns() {
  let flags = below(40) ? word("g gm gs y gu d dg v gv") : word("gi giu giv"); // The engine is slow to compile those with i.
  if (!below(3)) flags = flags.replace("g", "");
  let characters = String.raw`a b A 1 é 中 😀 \/ . \w \W \d \s \S \n [a-c] [^a] [^/] [\u0080-\uffff] [😀😎]`;
  if (/[uv]/.test(flags)) characters = characters.replace("[^/]", String.raw`\p{L} \p{Script=Han} \u{1F600} [😀-😎] \P{Ll}`);
  else characters += String.raw` [\ud800-\udbff] [\udc00-\udfff] \ud83d`;
  if (flags.includes("v")) characters += String.raw` [\p{L}--[a-z]] [\w&&\d] [[ab][^\w]] [^\p{L}--é]`;
  let names = 0;
  const sequence = (depth) => [0, ...list(2, () => 0)].map(() => term(depth)).join("");
  const term = (depth) => pick([
    () => word(characters),
    () => word(characters) + word("+ * ? {2} +? *?"),
    () => (depth > 1 ? word("^ $") : `(${pick(["", "", `?<n${names++}>`, "?:", "?=", "?=.", "?<=", "?!"])}${sequence(depth + 1)})`),
    () => (depth > 1 ? word(characters) : `(${word(characters)}|${word(characters)})${word("+ ? {1}")}`),
  ])();
  // V8 can find an empty match inside a pair of surrogates, where the standard has none. So a pattern takes a character.
  const source = sequence(0) + word(characters);
  const described = (match) => match && [[...match], match.index, match.groups, match.indices, match.indices?.groups];
  probe("RegExp", [source, flags, text() + text()], (_, __, subject) => {
    const pattern = new RegExp(source, flags);
    const made = () => Object.assign(pattern, { lastIndex: 0 });
    const all = flags.includes("g") ? [...subject.matchAll(made())].map(described) : described(made().exec(subject));
    return [String(made()), all, subject.replace(made(), "<$1|$&>"), subject.split(made()), subject.search(made())];
  });
}

function dates() {
  const two = (n) => `${below(n)}`.padStart(2, "0");
  const fields = {
    Y: () => `${1960 + below(90)}`, y: () => two(100), M: () => two(14), D: () => two(33), d: () => `${below(32)}`,
    N: () => word("Jan Feb mar April Sept Dec"), W: () => word("Tue Sunday Mi"), h: () => two(25), m: () => two(61),
    f: () => word("5 25 123 123456 000000001 0123456789012"), p: () => word("AM pm"),
    z: () => word("+0100 -0800 +0530 +01:00 -00:30 +01 -7 +0000 +12345"), Z: () => word("Z UTC GMT EST PDT CET JST UT"),
  };
  const layouts = [
    "W N d h:m:m Y z", "W N d h:m:m Y", "W, d N Y h:m:m z", "Y-M-D h:m:m z", "Y-M-DTh:m:mz", "Y-M-D", "W N d h:m", // git
    "N d h:m", "N  d  Y", "Y-M-D h:m:m.f z", "Y-M-D h:m", "W N  d h:m:m Z Y", "W D N Y h:m:m p Z", // ls and date
    "W, D N Y h:m:m Z", "W, D-N-y h:m:m Z", "D/N/Y:h:m:m z", "d N Y h:m z (Z)", "W N D Y h:m:m Zz (A name)", // HTTP and mail
    "Y-M-DTh:m:m.fZ", "Y-M-DTh:m", "Y-M", "Y", "YMD", "+00Y-M-DTh:mZ", "Y/M/D h:m:m", "d/d/Y, h:m:m p", "N d, Y", "D.M.Y", "Y年M月D日",
  ];
  const noise = () => list(7, () => pick([..."YyMDdNWhmfpzZ   ::--/.,T()+"])).join("");
  const layout = pick([() => pick(layouts), () => pick(layouts), () => pick(layouts) + noise(), noise])();
  probe("Date.parse", [layout.replace(/./g, (letter) => fields[letter]?.() ?? letter)], (s) => [Date.parse(s), new Date(s).getTime()]);
  const date = new Date((below(4e9) - 1e9) * 1000 + below(1000));
  method(date, word("toISOString toString toUTCString toDateString toLocaleDateString getDay getHours getMonth"));
  method(date, word("setMonth setDate setHours setFullYear"), below(40) - 5, below(40));
  probe("new Date", [1990 + below(50), ...list(5, () => below(70) - 5)], (...parts) => new Date(...parts));
}

for (let round = 0; round < args.rounds; round++) {
  for (const family of [strings, numbers, lists, json, patterns, patterns, dates, dates, dates]) family();
}
return lines;
