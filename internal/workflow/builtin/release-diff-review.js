export const meta = {
  name: "release-diff-review",
  description: "Review a range of commits for regressions (by default, those since the last tag); try to refute each finding.",
  args: { range: "" },
  phases: ["survey", "find", "merge", "verify"],
}

const asked = args.range.trim()
if (!/^([\p{L}\p{N}_@][\p{L}\p{N}_.\/@{}~^+-]*)?$/u.test(asked)) {
  throw new Error(`the range ${JSON.stringify(asked)} must look like v1.2.0..HEAD`)
}
const range = !asked || asked.includes("..") ? asked : `${asked}..HEAD`

phase("survey")
const change = await changes(range)
if (!change?.files.length) {
  const why = change ? "the range has no changes" : range ? `this repository has no range ${range}` : "there is no tag before HEAD"
  throw new Error(`nothing was reviewed: ${why}; start a new run with a range, as in --args '{"range": "v1.2.0..HEAD"}'`)
}
const commits = `${change.base}..${change.tip}`

// A small change is reviewed whole.
const { areas } = change.files.length <= 10 ? {} : await agent(`Prepare a review of the git range ${commits}.
Use git log and git diff --stat. Do not review anything yet.

Answer with areas: the changed files, in one to six groups that can each be reviewed alone.
Give each as a few words and then its paths. Every changed file belongs to a group.`, {
  label: "survey",
  schema: { type: "object", required: ["areas"], properties: { areas: { type: "array", items: { type: "string" }, maxItems: 6 } } },
})

const report = await sweep({
  areas,
  brief: `The subject is the change shown by git diff ${commits}. A defect counts only if that change ` +
    "introduced or exposed it, so compare with the code before. Cite lines as they are in the working directory; " +
    "for deleted code, cite what still depends on it.",
  lenses: {
    regressions: "what worked before and no longer does: guards and cases that were dropped, refactorings that change " +
      "behaviour, callers that were not updated, and tests weakened to pass.",
    additions: "mistakes in new code: wrong conditions, edge cases, unhandled errors, races, leaks and missing access checks.",
    upgrade: "what breaks on upgrade without notice: changed interfaces, flags, defaults or stored formats, unsafe " +
      "migrations, old and new versions running together, and packaging or documentation that no longer matches.",
  },
})
return { ...report, subject: `${range || "since the last tag"} (${commits})` }
