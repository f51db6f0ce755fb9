// The script API. Everything that leaves the interpreter goes through send; see bridge.go.
"use strict";
(() => {
  const host = globalThis.$host;
  delete globalThis.$host;
  const { stringify, parse } = JSON;
  const send = (op, body = "", head = {}) => host(stringify({ op, ...head }), body);

  const pending = new Map();
  const missing = new Set();
  let promises = 0, current = "", phases = null, declared = false, given, main;

  // Ends the run, whether or not the script catches the exception.
  function abort(error) {
    // With no memory left to make an error of, the interpreter throws null.
    const { name = "", message = show(error), stack = "" } = error ?? { message: error === null ? "out of memory" : "undefined" };
    send("throw", stringify({ name: String(name), message: String(message), stack: String(stack), missing: [...missing] }));
  }
  const refuse = message => abort(Object.assign(new Error(message), { name: "UsageError" }));
  const show = value => typeof value === "object" && !(value instanceof Error) ? stringify(value) : String(value);

  const isText = v => typeof v === "string";
  const isObject = v => typeof v === "object" && v !== null && !Array.isArray(v);
  const upTo = most => [`a whole number from 1 to ${most}`, v => Number.isInteger(v) && v >= 1 && v <= most];
  const oneOf = (...words) => [`one of ${words.join(", ")}`, v => words.includes(v)];
  const kinds = {
    any: ["anything", () => true],
    text: ["text", isText],
    name: ["text of at most 200 characters", v => isText(v) && v.length <= 200],
    texts: ["text, or a list of texts", v => isText(v) || (Array.isArray(v) && v.every(isText))],
    flag: ["true or false", v => typeof v === "boolean"],
    list: ["a list", Array.isArray],
    object: ["an object", isObject],
  };
  const { any, text, name, texts, flag, list, object } = kinds;

  function known(what, word, words) {
    if (!words.includes(word)) refuse(`${what} ${stringify(word)}${send("hint", String(word), { known: words })}`);
  }

  // Checks an object against its fields. The copy has them in a fixed order, so that spelling changes no call's key.
  function shape(what, value, fields, ...required) {
    if (!isObject(value)) refuse(`${what} must be an object`);
    for (const key in value) {
      if (!Object.hasOwn(fields, key)) known(`${what} has the unknown key`, key, Object.keys(fields));
    }
    for (const key of required) {
      const v = value[key];
      if (v == null || (isText(v) ? v.trim() : v).length === 0) refuse(`${what} has no ${key}`);
    }
    const copy = {};
    for (const key in fields) {
      const v = value[key];
      if (v == null) continue;
      if (!fields[key][1](v)) refuse(`${what}: ${key} must be ${fields[key][0]}`);
      copy[key] = fields[key] === texts && isText(v) ? [v] : v;
    }
    return copy;
  }

  const metaFields = { name, description: text, version: any, maxConcurrency: upTo(64), maxAgents: upTo(2000), phases: list };

  function declare(meta, more) {
    if (declared || promises > 0) refuse("meta or workflow() must come once, before any agent or step");
    declared = true;
    const { name, description, scope, args, maxConcurrency: concurrency, maxAgents: max_agents } = meta;
    phases = more.phases?.map(p => p.id) ?? null;
    phases?.forEach((id, i) => phases.indexOf(id) === i || refuse(`the phase ${stringify(id)} is a duplicate`));
    send("meta", stringify({ name, description, scope, args, concurrency, max_agents, ...more }), { stack: new Error().stack });
  }

  function setMeta(value) {
    const meta = shape("meta", value, { ...metaFields, scope: texts, checks: any, args: object, whenToUse: text });
    const check = c => shape("a check", isText(c) ? { run: c } : c, { run: text, timeout: upTo(604800) }, "run");
    const title = p => shape("a phase", isText(p) ? { title: p } : p, { title: name, detail: text }, "title").title;
    declare(meta, {
      checks: [meta.checks ?? []].flat().map(check),
      phases: meta.phases?.map(title).map(id => ({ id, title: id })),
    });
    if (!meta.args) return;
    const like = v => Array.isArray(v) ? list : v === null ? any : [`a ${typeof v}`, w => typeof w === typeof v];
    const fields = Object.fromEntries(Object.entries(meta.args).map(([key, v]) => [key, like(v)]));
    Object.assign(given, meta.args, shape("--args", given, fields));
  }

  function ask(op, body) {
    const site = new Error();
    const promise = ++promises;
    send(op, body, { promise, phase: current, stack: site.stack });
    return new Promise((resolve, reject) => pending.set(promise, { resolve, reject, site }));
  }

  function take(promise) {
    const waiting = pending.get(promise);
    pending.delete(promise);
    return waiting;
  }

  function call(op, request) {
    if (phases && request.phase) known("meta.phases does not have the phase", request.phase, phases);
    if (request.model?.toLowerCase() === "codex") delete request.model;
    request.effort &&= request.effort.toLowerCase();
    return ask(op, stringify(request));
  }

  function agent(prompt, options = {}) {
    if (!isText(prompt) || !prompt.trim()) refuse("agent() takes a prompt first, as text");
    const fields = { label: name, phase: name, model: name, effort: name, schema: object, agentType: name };
    return call("agent", { prompt, ...shape("agent()'s second argument", options, fields) });
  }

  function step(options) {
    for (const key of ["checks", "network", "integrations"]) {
      if (options?.[key] !== undefined) refuse(`step() cannot set ${key}: a step has only what was approved, such as meta.checks`);
    }
    const { label, id = label, ...rest } = shape("step()'s argument", options, {
      id: name, label: name, goal: text, scope: texts, likely: texts, forbid: texts, done: texts, tests: oneOf("allow", "ask", "add-only", "never"),
      prove: flag, human: flag, phase: name, model: name, effort: name, prewalk: flag,
    }, "goal");
    if (rest.scope?.length === 0) refuse("step() has an empty scope; leave it out to use all of the approved scope");
    return call("step", { id, ...rest });
  }

  // A failure becomes null. A mistake in the script must not pass for one.
  async function orNull(task) {
    try {
      return (await (typeof task === "function" ? task() : task)) ?? null;
    } catch (error) {
      if (error === null || ["TypeError", "ReferenceError", "InternalError"].includes(error?.name)) abort(error);
      if (error?.name !== "CallFailed") log(`an item failed: ${show(error)}`);
      return null;
    }
  }

  function parallel(tasks) {
    if (!Array.isArray(tasks)) refuse("parallel() takes a list of functions");
    return Promise.all(tasks.map(orNull));
  }

  function pipeline(items, ...stages) {
    if (!Array.isArray(items) || stages.some(s => typeof s !== "function")) refuse("pipeline() takes a list, then functions");
    return parallel(items.map((item, index) => async () => {
      let value = item;
      for (const stage of stages) value = await stage(value, item, index);
      return value;
    }));
  }

  function phase(title) {
    if (!title || !name[1](title)) refuse(`phase() takes a title, as ${name[0]}`);
    if (phases) known("meta.phases does not have the phase", title, phases);
    if (title !== current) send("phase", current = title, { stack: new Error().stack });
  }

  function log(...values) {
    send("log", values.map(show).join(" "));
  }

  const spending = () => parse(send("budget"));
  const left = (limit, used) => !limit ? Infinity : used === null ? null : Math.max(0, limit - used);
  const budget = Object.freeze({
    get total() { return spending().maxTokens || null; },
    spent: () => spending().tokens,
    remaining() { const b = spending(); return left(b.maxTokens, b.tokens); },
    operations() { const b = spending(); return left(b.maxOps, b.ops); },
    agents: () => spending().agents,
  });

  // The larger parts are parsed only for scripts that use them.
  const loaded = {};
  const load = part => loaded[part] ??= (0, eval)(send("file", `js/${part}.js`))(inner);
  const lines = path => ask("lines", String(path).replace(/^(\.\/)+/, ""));
  const changes = (range = "") => ask("changes", String(range).trim());
  const verdicts = ["confirmed", "false-positive", "needs-human-review"];
  const inner = { agent, phase, log, lines, budget, send, load, refuse, known, shape, declare, metaFields, kinds, oneOf, upTo, verdicts };

  Object.assign(globalThis, {
    agent, step, parallel, pipeline, phase, log, lines, changes, budget,
    console: { log, info: log, warn: log, error: log, debug: log },
    workflow: definition => load("declarative")(definition),
    sweep: Object.defineProperty(options => load("sweep")(options), "lenses", { get: () => parse(send("file", "prompts/lenses.json")) }),
  });

  // A resumed run must make the same calls again, so nothing may vary between passes.
  const absent = what => function () { refuse(`${what} is not available, as a resumed workflow must repeat itself; pass the value in --args`); };
  Math.random = absent("Math.random()");
  Date.now = absent("Date.now()");
  globalThis.Date = Date.prototype.constructor = new Proxy(Date, {
    apply: absent("Date()"),
    construct: (date, values, target) => values.length ? Reflect.construct(date, values, target) : absent("new Date()")(),
  });
  for (const key of ["WeakRef", "FinalizationRegistry", "Atomics", "SharedArrayBuffer", "performance"]) delete globalThis[key];
  Promise.prototype.toJSON = Promise.prototype.toString = () => refuse("a promise is used as a value; is an await missing?");

  async function finish(body) {
    try {
      let result = await body();
      if (typeof main === "function") result = await main(globalThis.args);
      else if (main !== undefined) result = await load("declarative")(main).run();
      else if (typeof result?.run === "function") result = await result.run();
      send("return", stringify(result) ?? "null");
    } catch (error) {
      abort(error);
    }
  }

  Object.defineProperty(globalThis, "$belay", { value: Object.freeze({
    set meta(value) { setMeta(value); },
    set main(value) { main = value; },
    setArgs(json) {
      given = parse(json) ?? {};
      globalThis.args = !isObject(given) ? given : new Proxy(given, {
        get(target, key) {
          if (isText(key) && !(key in target) && key !== "toJSON" && key !== "then") missing.add(key);
          return target[key];
        },
      });
    },
    start(body) { finish(body); },
    resolve(promise, json) { take(promise).resolve(parse(json)); },
    reject(promise, id, reason) {
      const { reject, site } = take(promise);
      reject(Object.assign(site, { name: "CallFailed", message: `${id} failed: ${reason}`, id, reason }));
    },
  }) });
})();
