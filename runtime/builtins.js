// Built-ins that Node has, and that goja lacks or has only in part.
(function () {
  "use strict";
  const define = (holder, methods) => {
    for (const [name, value] of Object.entries(methods)) Object.defineProperty(holder, name, { value, writable: true, configurable: true });
  };

  define(Array, {
    async fromAsync(items, map = undefined, self = undefined) {
      if (map !== undefined && typeof map !== "function") throw new TypeError("the second argument of Array.fromAsync must be a function");
      const result = typeof this === "function" ? new this() : [];
      const isAsync = items[Symbol.asyncIterator] != null;
      const iterate = items[Symbol.asyncIterator] ?? items[Symbol.iterator] ?? Array.prototype.values;
      const iterator = iterate.call(items);
      for (let index = 0; ; index++) {
        const step = isAsync ? await iterator.next() : iterator.next();
        if (step.done) return result;
        try {
          const item = isAsync ? step.value : await step.value;
          result[index] = map ? await map.call(self, item, index) : item;
        } catch (error) {
          await iterator.return?.();
          throw error;
        }
      }
    },
  });

  for (const prototype of [Array.prototype, Object.getPrototypeOf(Int8Array.prototype)]) {
    define(prototype, {
      toLocaleString(...settings) {
        return Array.from(this, (item) => item?.toLocaleString(...settings) ?? "").join(",");
      },
    });
  }

  define(Error, {
    stackTraceLimit: 10,
    captureStackTrace(target) {
      if (!(target instanceof Error)) define(target, { stack: new Error().stack });
    },
  });

  // These are the symbols that the transpiler's code for `using` falls back on.
  for (const name of ["dispose", "asyncDispose"]) Object.defineProperty(Symbol, name, { value: Symbol.for(`Symbol.${name}`) });

  // goja's error has no message. A wrapper would settle a turn later than Node does, so this is the whole method.
  define(Promise, {
    any(promises) {
      return new this((resolve, reject) => {
        const errors = [];
        let waiting = 1;
        const lose = () => {
          if (--waiting === 0) reject(new AggregateError(errors, "All promises were rejected"));
        };
        for (const promise of promises) {
          const index = errors.push(undefined) - 1;
          waiting++;
          this.resolve(promise).then(resolve, (error) => {
            errors[index] = error;
            lose();
          });
        }
        lose();
      });
    },
  });

  const named = (name, message) => Object.assign(new Error(message), { name });
  const errorClasses = { EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError };

  // shellOf gives the copy of an object, without what it holds.
  function shellOf(value, copy) {
    if (Array.isArray(value)) return new Array(value.length);
    if (value instanceof Map) return new Map();
    if (value instanceof Set) return new Set();
    if (value instanceof Date) return new Date(value.getTime());
    if (value instanceof RegExp) return new RegExp(value);
    if (value instanceof ArrayBuffer) return value.slice(0);
    if (ArrayBuffer.isView(value)) return new globalThis[value[Symbol.toStringTag]](copy(value.buffer), value.byteOffset, value.length ?? value.byteLength);
    if (value instanceof Error) return new (Object.hasOwn(errorClasses, value.name) ? errorClasses[value.name] : Error)(value.message);
    if ([Number, String, Boolean, BigInt].some((type) => value instanceof type)) return Object(value.valueOf());
    if ([Promise, WeakMap, WeakSet, WeakRef].some((type) => value instanceof type)) throw named("DataCloneError", `#<${value.constructor.name}> could not be cloned.`);
    return {};
  }

  define(globalThis, {
    structuredClone(original) {
      const copies = new Map();
      const copy = (value) => {
        if (typeof value === "function" || typeof value === "symbol") throw named("DataCloneError", `${String(value)} could not be cloned.`);
        if (typeof value !== "object" || value === null) return value;
        if (copies.has(value)) return copies.get(value);
        const shell = shellOf(value, copy);
        copies.set(value, shell);
        if (shell instanceof Map) {
          value.forEach((item, key) => shell.set(copy(key), copy(item)));
        } else if (shell instanceof Set) {
          value.forEach((item) => shell.add(copy(item)));
        } else if (shell instanceof Error) {
          define(shell, "cause" in value ? { stack: value.stack, cause: copy(value.cause) } : { stack: value.stack });
        } else if (Array.isArray(shell) || Object.getPrototypeOf(shell) === Object.prototype) {
          for (const key of Object.keys(value)) {
            Object.defineProperty(shell, key, { value: copy(value[key]), writable: true, enumerable: true, configurable: true });
          }
        }
        return shell;
      };
      return copy(original);
    },

    queueMicrotask(callback) {
      if (typeof callback !== "function") throw new TypeError("queueMicrotask needs a function");
      Promise.resolve().then(() => void callback());
    },
  });
})
