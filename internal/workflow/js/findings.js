// What the declarative form and sweep() share: how findings are named, located and judged.
"use strict";
({ agent, lines, send }) => {
  const plain = text => text.toLowerCase().replace(/[\s.,;:!?'"`]+/g, " ").trim();

  function hash(text) {
    let h = 0x811c9dc5;
    for (let i = 0; i < text.length; i++) h = Math.imul(h ^ text.charCodeAt(i), 0x01000193);
    return (h >>> 0).toString(16).padStart(8, "0").slice(0, 6);
  }

  const templates = {};
  const prompt = (name, values) => (templates[name] ??= send("file", `prompts/${name}.md`))
    .replace(/\{\{(\w+)\}\}(\n\n)?/g, (_, key, gap = "") => values[key] ? values[key] + gap : "").trim();

  // One run's findings and failures.
  function ledger() {
    const byClaim = new Map(), ids = new Set(), lengths = new Map(), failures = [];
    return {
      failures: () => failures.sort((a, b) => a.id < b.id ? -1 : 1),
      all: () => [...byClaim.values()],

      // Gives the finding that makes this claim. An id comes from content, so a change elsewhere repeats no verifier.
      add(finding, place) {
        const claim = `${place}\n${plain(finding.summary)}`;
        if (!byClaim.has(claim)) {
          let id = `f-${hash(claim)}`;
          while (ids.has(id)) id = `f-${hash(id + claim)}`;
          ids.add(id);
          byClaim.set(claim, { ...finding, id });
        }
        return byClaim.get(claim);
      },

      // Like agent(), but a failure is recorded and gives {failed}.
      ask: (text, options) => agent(text, options).catch(error => {
        failures.push({ id: error.id, reason: error.reason });
        return { failed: error.message };
      }),

      async exists({ file, line }) {
        if (!file) return false;
        if (!lengths.has(file)) lengths.set(file, lines(file));
        const length = await lengths.get(file);
        return length !== null && line >= 1 && line <= length;
      },
    };
  }

  // Confirmed takes every vote; refuted takes one, and none against it.
  function judge(votes, unjudged) {
    const count = status => votes.filter(v => v.status === status).length;
    let status = "unverified";
    if (count("confirmed") > 0 && count("confirmed") === votes.length) status = "confirmed";
    if (count("refuted") > 0 && count("confirmed") === 0) status = "refuted";
    const split = votes.some(v => v.status !== votes[0].status);
    const reasons = new Set(votes.map(v => split ? `(${v.status}) ${v.reason}` : v.reason));
    return { status, reason: [...reasons].join("\n") || unjudged };
  }

  const severities = ["blocker", "high", "medium", "low"];
  const quote = value => JSON.stringify(value, null, 1);
  return { plain, prompt, ledger, judge, severities, quote };
};
