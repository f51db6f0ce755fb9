// The declarative form: checks a definition, for phases.js to run.
"use strict";
({ send, load, refuse, known, shape, declare, metaFields, kinds, oneOf, upTo, verdicts }) => {
  const { any, text, name, texts, list, object } = kinds;
  const unused = ["expectedTokens", "expectedTools", "durationMs"];
  const agentFields = {
    id: name, title: text, prompt: text, model: name, reasoningEffort: name, sandbox: text, contextFrom: object,
    expectedTokens: any, expectedTools: any, durationMs: any,
  };
  const contextFields = { phaseIds: texts, verdicts: texts, maxFindings: upTo(1e6), mode: oneOf("all", "by-index", "round-robin") };

  function readAgent(value, where, earlier) {
    const a = shape(where, value, agentFields, "id", "prompt");
    if (a.sandbox && a.sandbox !== "read-only") {
      refuse(`${where} asks for the sandbox ${a.sandbox}, but agents are read-only; change files with step()`);
    }
    if (a.model?.toLowerCase() === "codex") delete a.model;
    if (a.contextFrom) {
      a.contextFrom = shape(`the contextFrom of ${where}`, a.contextFrom, contextFields, "phaseIds");
      for (const id of a.contextFrom.phaseIds) known(`${where} takes context from an unknown or later phase,`, id, earlier);
      for (const verdict of a.contextFrom.verdicts ?? []) known(`${where} asks for the unknown verdict`, verdict, verdicts);
    }
    return a;
  }

  function read(definition) {
    const meta = shape("the workflow", definition, metaFields, "name", "phases");
    const called = (value, index) => JSON.stringify(value?.id ?? index + 1);
    const phases = [];
    for (const value of meta.phases) {
      const where = `phase ${called(value, phases.length)}`;
      const p = shape(where, value, { id: name, title: text, agents: list }, "id", "agents");
      const earlier = phases.map(p => p.id), ids = new Set();
      p.agents = p.agents.map((a, i) => readAgent(a, `agent ${called(a, i)} of ${where}`, earlier));
      for (const { id } of p.agents) {
        if (ids.has(id)) refuse(`${where} has the duplicate agent id ${JSON.stringify(id)}`);
        ids.add(id);
      }
      phases.push(p);
    }
    const agents = phases.flatMap(p => p.agents), most = meta.maxAgents ?? 1000;
    if (agents.length > most) refuse(`the workflow has ${agents.length} agents, and maxAgents is ${most}`);
    const ignored = unused.filter(key => agents.some(a => key in a));
    declare(meta, {
      notices: ignored.length ? [`these keys have no effect: ${ignored.join(", ")}`] : [],
      phases: phases.map(({ id, title = id, agents }) => (
        { id, title, agents: agents.map(a => ({ label: a.id, model: a.model, effort: a.reasoningEffort })) })),
    });
    return phases;
  }

  let made;
  return definition => {
    if (made && definition === made) return made;
    const phases = read(definition);
    return made = { run: () => send("dry-run") ? null : load("phases")(phases) };
  };
};
