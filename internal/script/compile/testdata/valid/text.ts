// Transpiling spaces the tokens out, and must leave the text inside them alone.
const a = 1, b = "b";
const tag = (parts: TemplateStringsArray, ...values: unknown[]) => parts.raw.join("|") + values.join("");
const checks = [
  `one
${a}${b}
  three ${`${a}`}` === "one\n1b\n  three 1",
  tag`x\n
${a}y${b}` === "x\\n\n|y|1b",
  "a\nb\r".length === 4,
  a - -a === 2 && 1..toFixed(1) === "1.0" && a / 1 / 1 === 1,
  /^[/] \/(a)$/.test("/ /a"),
  JSON.stringify({ "a b": a, [b]: [-1e21] }) === '{"a b":1,"b":[-1e+21]}',
];
return checks.every(Boolean) || checks;
