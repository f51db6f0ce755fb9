// sweep(): find defects, merge duplicates, then try to refute each one.
"use strict";
({ phase, log, budget, load, refuse, shape, kinds, upTo }) => {
  const { prompt, ledger, judge, severities, quote } = load("findings");
  const string = { type: "string" }, strings = { type: "array", items: string }, line = { type: "integer" };
  const record = (properties, ...optional) => (
    { type: "object", properties, required: Object.keys(properties).filter(key => !optional.includes(key)) });

  // A model writes properties in this order, so its reasons come before its conclusions.
  const found = record({ findings: { type: "array", items: record({
    file: string, line, evidence: strings, details: string, repro: string, summary: { ...string, minLength: 1 }, severity: { enum: severities },
  }, "evidence", "details", "repro") } });
  const merged = record({ groups: { type: "array", items: strings } });
  const verdict = record({
    reason: string, verdict: { enum: ["confirmed", "refuted", "unverified"] }, severity: { enum: severities }, file: string, line, paths: strings,
  }, "severity", "file", "line", "paths");

  const angles = ["trace", "intent", "reproduce"];
  const clean = file => file.trim().replace(/^(\.\/)+/, "");
  const headline = f => `${f.file}:${f.line}: ${f.summary}`;

  async function find(book, { lenses, areas, brief, rounds = 1 }) {
    phase("find");
    for (let round = 1; round <= rounds; round++) {
      const before = book.all();
      const known = round > 1 && prompt("known", { findings: quote(before.map(headline)) });
      const answers = await Promise.all((areas?.length ? areas : [""]).flatMap(area => Object.entries(lenses).map(([name, lens]) => book.ask(
        prompt("find", { lens, brief, known, area: area && prompt("area", { area: quote(area) }) }),
        { schema: found, phase: "find", label: [name, area.slice(0, 100), round > 1 && round].filter(Boolean).join("-") }))));
      for (const f of answers.flatMap(a => a.findings ?? [])) book.add({ ...f, file: clean(f.file) }, `${clean(f.file)}:${f.line}`);
      if (book.all().length === before.length) break;
    }
  }

  // Only findings in one file can be merged, and a merged one stays in the report.
  async function merge(book) {
    phase("merge");
    const files = [...Map.groupBy(book.all(), f => f.file)];
    // Verifying matters more than merging when agents are short.
    const affordable = budget.agents() >= book.all().length * 1.5;
    const kept = await Promise.all(files.map(async ([file, all]) => {
      if (all.length < 2 || !affordable) return all;
      const { groups = [] } = await book.ask(prompt("merge", { findings: quote(all) }),
        { schema: merged, phase: "merge", label: `merge-${file.slice(-30)}` });
      const left = new Map(all.map(f => [f.id, f]));
      for (const group of groups) {
        const [first, ...rest] = [...new Set(group)].map(id => left.get(id)).filter(Boolean);
        for (const f of rest) {
          first.duplicates = [...first.duplicates ?? [], headline(f), ...f.duplicates ?? []];
          left.delete(f.id);
        }
      }
      return [...left.values()];
    }));
    return kept.flat();
  }

  async function verify(book, finding, { brief, verifiers = 1 }) {
    const cited = await book.exists(finding);
    if (budget.agents() < verifiers) return { ...finding, ...judge([], "the run had reached its limit of agents") };
    const answers = await Promise.all(angles.slice(0, verifiers).map(angle => book.ask(
      prompt("verify", { brief, angle: prompt(`verify-${angle}`, {}), finding: quote(finding), lost: !cited && prompt("lost", {}) }),
      { schema: verdict, phase: "verify", label: verifiers > 1 ? `${angle}-${finding.id}` : `verify-${finding.id}` })));
    const votes = answers.map(a => ({ status: a.verdict ?? "unverified", reason: a.failed ?? a.reason }));
    const result = { ...finding, ...judge(votes) };
    if (result.status !== "confirmed") return cited ? result : unplaced(result);

    const [{ severity = finding.severity, paths, file = finding.file, line = finding.line }] = answers;
    const moved = { file: clean(file), line };
    if (await book.exists(moved)) return { ...result, ...moved, severity, paths };
    return cited ? { ...result, severity, paths } : unplaced({ ...result, status: "unverified" });
  }

  const unplaced = ({ file, line, ...f }) => (
    { ...f, reason: `it cites ${file}:${line}, which does not exist. Verification: ${f.reason}` });

  return async given => {
    const options = shape("sweep()'s argument", given,
      { lenses: kinds.object, areas: kinds.texts, brief: kinds.text, rounds: upTo(5), verifiers: upTo(angles.length) }, "lenses");
    if (Object.keys(options.lenses).length === 0) refuse("sweep() has no lenses");
    const book = ledger();
    await find(book, options);
    const distinct = await merge(book);
    phase("verify");
    log(`findings to verify: ${distinct.length}`);
    const findings = await Promise.all(distinct.map(f => verify(book, f, options)));
    return { subject: options.areas?.join(", "), findings, failures: book.failures() };
  };
};
