// The globals of Claude Code's dialect that need nothing of the engine.
(function (globals, swallow, isUnresolved) {
  const maxItems = 4096;
  const list = (name, items) => {
    if (!Array.isArray(items)) throw new TypeError(`${name} needs an array`);
    if (items.length > maxItems) throw new RangeError(`${name} takes at most ${maxItems} items; work in batches`);
    return Array.from(items);
  };
  // A failure becomes null. But a role or a workflow that is not there would fail again and again, and the script
  // would end well with nothing done. So that is thrown on, once the other items have had their turn.
  const settleAll = (items, work) => {
    const unresolved = [];
    const orNull = async (item, index) => {
      try {
        return await work(item, index);
      } catch (error) {
        if (isUnresolved(error)) unresolved.push(error);
        else swallow(error);
        return null;
      }
    };
    const all = Promise.all(items.map(orNull));
    // This is no promise of its own, since another step in the chain would change the order in which a stored
    // run's branches go on.
    return {
      then: (resolve, reject) => all.then((results) => (unresolved.length > 0 ? reject(unresolved[0]) : resolve(results)), reject),
    };
  };
  globals.parallel = async (thunks) => {
    thunks = list("parallel", thunks);
    if (thunks.some((thunk) => typeof thunk !== "function")) throw new TypeError("parallel needs functions, such as () => agent(...)");
    return settleAll(thunks, (thunk) => thunk());
  };
  globals.pipeline = async (items, ...stages) => {
    if (stages.some((stage) => typeof stage !== "function")) throw new TypeError("each stage of a pipeline must be a function");
    return settleAll(list("pipeline", items), async (item, index) => {
      let value = item;
      for (const stage of stages) {
        if ((value = await stage(value, item, index)) === null) break;
      }
      return value;
    });
  };
  Object.freeze(globals.budget);
  const log = globals.log;
  const print = (...values) => log(values.map((value) => (typeof value === "object" ? JSON.stringify(value) : String(value))).join(" "));
  globals.console = { log: print, info: print, warn: print, error: print, debug: print };
})
