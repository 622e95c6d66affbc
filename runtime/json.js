// What goja's JSON lacks: halves of surrogate pairs, the source text for a reviver, and an indent that is not ASCII.
(function (nativeParse, nativeStringify) {
  "use strict";
  const escapes = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t" };
  const unescape = (_, hex, letter) => (hex ? String.fromCharCode(parseInt(hex, 16)) : escapes[letter] ?? letter);
  const put = (holder, key, value) => Reflect.defineProperty(holder, key, { value, writable: true, enumerable: true, configurable: true });

  // read takes one value from valid JSON, and gives it with its source text or with what it read for its members.
  function read(token, next) {
    if (token[0] === '"') return { value: token.slice(1, -1).replace(/\\(?:u(....)|(.))/g, unescape), source: token };
    if (token !== "[" && token !== "{") return { value: nativeParse(token), source: token };
    const isArray = token === "[";
    const value = isArray ? [] : {};
    const members = new Map();
    while ((token = next()) !== "]" && token !== "}") {
      const key = isArray ? `${value.length}` : read(token).value;
      const member = read(isArray ? token : next(), next);
      members.set(key, member);
      put(value, key, member.value);
    }
    return { value, members };
  }

  function revive(holder, key, parsed, reviver) {
    const value = holder[key];
    if (!Object.is(parsed?.value, value)) parsed = undefined; // The reviver has replaced it.
    if (typeof value === "object" && value !== null) {
      for (const name of Array.isArray(value) ? Array.from(value.keys(), String) : Object.keys(value)) {
        const revived = revive(value, name, parsed?.members.get(name), reviver);
        if (revived === undefined) Reflect.deleteProperty(value, name);
        else put(value, name, revived);
      }
    }
    return reviver.call(holder, key, value, parsed?.source ? { source: parsed.source } : {});
  }

  return {
    parse(text, reviver) {
      text = `${text}`;
      nativeParse(text); // It throws if the text is not valid.
      const tokens = text.match(/"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]|[-+.\w]+/g);
      let taken = 1;
      const parsed = read(tokens[0], () => tokens[taken++]);
      return typeof reviver === "function" ? revive({ "": parsed.value }, "", parsed, reviver) : parsed.value;
    },

    stringify(value, replacer, indent) {
      if (/^[\0-\x7f]*$/.test(indent)) return nativeStringify(value, replacer, indent);
      // In JSON a tab inside a string is escaped, so each that is left is an indent.
      return nativeStringify(value, replacer, "\t")?.replaceAll("\t", () => indent.slice(0, 10));
    },
  };
})
