// Runs the declarative form: fixed phases of agents that pass findings on.
"use strict";
({ phase, log, load, verdicts }) => {
  const statuses = { "confirmed": "confirmed", "false-positive": "refuted", "needs-human-review": "unverified" };

  function share({ mode, maxFindings }, pool, index, agents) {
    const size = maxFindings ?? 1;
    if (mode === "by-index") return pool.slice(index * size, (index + 1) * size);
    if (mode !== "round-robin") return pool.slice(0, maxFindings);
    const mine = [];
    for (let i = index; i < pool.length; i += agents) mine.push(pool[i]);
    return mine.slice(0, maxFindings);
  }

  return async phases => {
    const { plain, prompt, ledger, judge, severities, quote } = load("findings");
    const string = { type: "string" };
    const schema = { type: "object", required: ["findings"], properties: { findings: { type: "array", items: {
      type: "object", required: ["verdict", "severity", "summary"], properties: {
        id: string, summary: string, evidence: { type: "array", items: string }, details: string, repro: string,
        verdict: { enum: verdicts }, severity: { enum: severities }, confidence: { type: "number", minimum: 0, maximum: 1 },
      } } } } };
    const book = ledger(), reports = new Map(), votes = new Map(), pools = new Map();
    const vote = (id, status, reason) => votes.set(id, [...votes.get(id) ?? [], { status, reason }]);
    const divided = from => from?.mode !== undefined && from.mode !== "all";

    // Each finding once, as the last of those phases reported it.
    function pool({ phaseIds, verdicts: wanted = verdicts }) {
      const key = JSON.stringify([phaseIds, wanted]);
      if (!pools.has(key)) {
        const said = phases.filter(p => phaseIds.includes(p.id)).flatMap(p => reports.get(p.id));
        pools.set(key, [...new Map(said.map(f => [f.id, f])).values()].filter(f => wanted.includes(f.verdict)));
      }
      return pools.get(key);
    }

    // A report on a finding that the agent was given is a vote. Any other is a new claim.
    function record(from, given, { findings = [], failed }) {
      if (failed && divided(from)) given.forEach(f => vote(f.id, "unverified", failed));
      const only = divided(from) && given.length === 1 && findings.length === 1 ? given[0] : undefined;
      const named = new Map(given.flatMap(f => [[f.id, f], [plain(f.summary), f]]));
      return findings.map(f => {
        const judged = named.get(f.id) ?? named.get(plain(f.summary)) ?? only;
        const id = judged?.id ?? book.add({ ...f, summary: f.summary || "(no summary)" }, f.evidence?.[0] ?? "").id;
        if (judged) vote(id, statuses[f.verdict], f.details || f.evidence?.join("; ") || f.summary);
        return { ...f, id };
      });
    }

    for (const p of phases) {
      phase(p.id);
      const jobs = p.agents.map((a, i) => ({ a, given: a.contextFrom ? share(a.contextFrom, pool(a.contextFrom), i, p.agents.length) : [] }))
        .filter(({ a, given }) => given.length > 0 || !divided(a.contextFrom));
      if (jobs.length < p.agents.length) log(`${p.id}: skipped ${p.agents.length - jobs.length} of ${p.agents.length} agents, for want of findings`);
      const answers = await Promise.all(jobs.map(({ a, given }) => book.ask(
        prompt("declared", { task: a.prompt, context: a.contextFrom && prompt("context", { findings: quote(given) }) }),
        { schema, label: a.id, phase: p.id, model: a.model, effort: a.reasoningEffort })));
      reports.set(p.id, jobs.flatMap(({ a, given }, i) => record(a.contextFrom, given, answers[i])));
    }

    const findings = await Promise.all(book.all().map(async ({ verdict, ...f }) => {
      const own = verdict === "false-positive" ? [{ status: "refuted", reason: "the agent that raised it dismissed it" }] : [];
      const [, file, line] = /([^\s:`'"]{1,300}):(\d{1,9})/.exec(f.evidence?.join(" ").slice(0, 2000) ?? "") ?? [];
      const place = { file: file?.replace(/^(\(|\.\/)+/, ""), line: Number(line) };
      return { ...f, ...await book.exists(place) && place, ...judge(votes.get(f.id) ?? own, "no later agent gave a verdict on it") };
    }));
    return { findings, failures: book.failures() };
  };
};
