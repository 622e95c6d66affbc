// Syntax that goja lacks, or that esbuild leaves alone. 注释 are dropped.
enum Level { Low = 1, High }
const enum Word { Yes = "yes" }
const seen: string[] = [];
function traced<T>(method: T, context: ClassMethodDecoratorContext): T {
  seen.push(String(context.name));
  return method;
}
abstract class Shape { constructor(readonly sides: number) {} }
class Square extends Shape {
  static #made = 0;
  static { Square.#made = 10; }
  accessor size = 2;
  #secret = 7;
  @traced area() { return this.size ** 2 + this.#secret + Square.#made; }
  static is(value: object) { return #secret in value; }
}
async function* count(limit: number) {
  for (let i = 0; i < limit; i++) yield await Promise.resolve(i);
}
async function* twice() { yield* count(2); yield* count(2); }
let total = 0;
outer: for await (const n of twice()) {
  for (const _ of [1]) if (n === 0) continue outer;
  total += n;
}
const settings: { a?: { b?: number }; c?: number } = {};
settings.c ??= settings.a?.b ?? 1_000;
const 名前 = { /* ключ */ "é": String.raw`\d中${1}` };
const loaded = await import("a" + "b").then(() => true, () => false);
let strict = false;
try { (Object.freeze({ a: 1 }) as { a: number }).a = 2; } catch { strict = true; }

const checks = [
  Level[Level.High] === "High" && Word.Yes === "yes",
  new Square(4).area() === 21 && Square.is(new Square(4)) && seen[0] === "area",
  total === 2,
  settings.c === 1000,
  (1n << 70n).toString() === "1180591620717411303424",
  名前.é === "\\d中1",
  /(?<=a)(?<word>\p{Script=Han}+)(?<!x)/su.exec("a中文")?.groups?.word === "中文",
  /[а-я]\/😀/giu.source === "[а-я]\\/😀" && /^.é$/iu.test("😀É"),
  !loaded,
  strict,
];
return checks.every(Boolean) || checks;
