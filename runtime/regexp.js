// Replaces the global RegExp with one that gives an Extended for a pattern that is beyond goja.
// All others stay goja's own, and keep its fast paths.
(function (isBeyondGoja, compile) {
  "use strict";
  const Native = globalThis.RegExp;
  const prototype = Native.prototype;
  const define = (holder, name, descriptor) => Object.defineProperty(holder, name, { configurable: true, ...descriptor });

  // remembered keeps the latest results of make. A literal in a loop may be constructed on each turn.
  function remembered(make) {
    const maxKept = 256;
    const kept = new Map();
    return (source, flags) => {
      const key = `${flags.length} ${flags} ${source}`;
      if (!kept.has(key)) {
        if (kept.size === maxKept) kept.clear();
        kept.set(key, make(source, flags));
      }
      return kept.get(key);
    };
  }
  const matcherOf = remembered(compile);
  const nativeOf = remembered((source, flags) => (isBeyondGoja(source, flags) ? null : new Native(source, flags)));

  // The methods of strings reach a subclass through its exec and flags.
  class Extended extends Native {
    #source;
    #flags;
    #find;

    constructor(pattern, flags) {
      [pattern, flags] = partsOf(pattern, flags);
      const find = matcherOf(pattern, flags);
      super("", flags.replace(/[dv]/g, ""));
      this.#source = pattern;
      this.#flags = [...flags].sort().join("");
      this.#find = find;
    }

    get source() { return escaped(this.#source) || "(?:)"; }
    get flags() { return this.#flags; }
    get hasIndices() { return this.#flags.includes("d"); }
    get unicode() { return this.#flags.includes("u"); }
    get unicodeSets() { return this.#flags.includes("v"); }

    exec(text) {
      if (typeof text !== "string") text = `${text}`; // A template would copy a string.
      const moves = this.global || this.sticky;
      const position = moves ? Math.max(0, Math.trunc(this.lastIndex) || 0) : 0;
      let groups = this.#find(text, position);
      if (groups && this.sticky && groups[0][1] > position) groups = null;
      if (moves) this.lastIndex = groups ? groups[0][2] : 0;
      if (!groups) return null;

      const texts = textsOf(groups, text);
      const match = Object.assign(texts, { index: groups[0][1], input: text, groups: byName(groups, texts) });
      if (this.hasIndices) {
        const indices = groups.map(([, start, end]) => (start < 0 ? undefined : [start, end]));
        match.indices = Object.assign(indices, { groups: byName(groups, indices) });
      }
      return match;
    }

    // goja's would search from every position in turn.
    [Symbol.split](text, limit = -1) {
      text = `${text}`;
      if (text === "") return limit === 0 || this.#find(text, 0) ? [] : [text];
      const parts = [];
      let taken = 0;
      let groups = this.#find(text, 0);
      while (groups && groups[0][1] < text.length) {
        const [, start, end] = groups[0];
        if (end > taken) parts.push(text.slice(taken, start), ...textsOf(groups, text).slice(1));
        taken = end;
        groups = this.#find(text, Math.max(end, start + 1));
      }
      parts.push(text.slice(taken));
      return parts.slice(0, limit >>> 0);
    }
  }

  const textsOf = (groups, text) => groups.map(([, start, end]) => (start < 0 ? undefined : text.slice(start, end)));

  function byName(groups, values) {
    let named;
    groups.forEach(([name], number) => {
      if (number > 0 && name) (named ??= Object.create(null))[name] ??= values[number];
    });
    return named;
  }

  function partsOf(pattern = "", flags) {
    if (pattern instanceof Native) return [pattern.source, `${flags ?? pattern.flags}`];
    return [`${pattern}`, flags === undefined ? "" : `${flags}`];
  }

  // escaped spells a pattern so that it can stand between slashes. goja writes each slash as \u002f.
  function escaped(source) {
    const lineEnds = { "\n": "\\n", "\r": "\\r", "\u2028": "\\u2028", "\u2029": "\\u2029" };
    let inClass = false;
    return source.replace(/\\u002f|\\[^]|[[\]/\n\r\u2028\u2029]/g, (token) => {
      if (token === "[" || token === "]") inClass = token === "[";
      if (token === "/" || token === "\\u002f") return inClass ? "/" : "\\/";
      return lineEnds[token] ?? token;
    });
  }

  function RegExp(pattern, flags) {
    if (!new.target && pattern instanceof Native && flags === undefined) return pattern;
    const parts = partsOf(pattern, flags);
    if (new.target && new.target !== RegExp) return Reflect.construct(Native, parts, new.target);
    const native = nativeOf(...parts);
    return native ? new Native(native) : new Extended(...parts);
  }
  RegExp.prototype = prototype;
  define(RegExp, "escape", { value: Native.escape, writable: true });
  define(RegExp, Symbol.species, { get() { return this === RegExp ? Native : this; } });
  define(globalThis, "RegExp", { value: RegExp });

  const nativeSource = Object.getOwnPropertyDescriptor(prototype, "source").get;
  define(prototype, "constructor", { value: RegExp });
  define(prototype, "source", { get() { return escaped(nativeSource.call(this)); } });
  define(prototype, "toString", { value() { return `/${this.source}/${this.flags}`; } });
  define(prototype, "hasIndices", { get: () => false });
  define(prototype, "unicodeSets", { get: () => false });
})
