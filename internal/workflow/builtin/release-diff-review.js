export const meta = {
  name: "release-diff-review",
  description: "Review a range of commits for regressions (by default, those since the last tag); try to refute each finding.",
  args: { range: "" },
  phases: ["survey", "find", "merge", "verify"],
}

// Agents put the range in commands, so it may hold nothing that a shell or git reads as more than revisions.
const asked = args.range.trim()
if (!/^([\p{L}\p{N}_@][\p{L}\p{N}_.\/@{}~^+-]*)?$/u.test(asked)) {
  throw new Error(`the range ${JSON.stringify(asked)} must look like v1.2.0..HEAD`)
}
const range = !asked || asked.includes("..") ? asked : `${asked}..HEAD`

phase("survey")
const survey = await agent(`Prepare a review of ${range ? `the git range ${range}` : "the commits from the latest tag before HEAD up to HEAD"}.
Use git log and git diff --stat. Do not review anything yet.

Answer with:
- commits: the range as two full commit ids, BASE..TIP, where BASE is the merge base of its two ends. If the range does
  not resolve or there is no such tag, leave this null and say why in problem. Never choose another range.
- areas: the changed files, in one to six groups that can each be reviewed alone. Use one group for a small change.
  Give each as a few words and then its paths. Every changed file belongs to a group. With no changes, the list is empty.`, {
  label: "survey",
  schema: {
    type: "object",
    required: ["areas"],
    properties: {
      commits: { type: "string", pattern: "^[0-9a-f]{7,64}\\.\\.[0-9a-f]{7,64}$" },
      problem: { type: "string" },
      areas: { type: "array", items: { type: "string" }, maxItems: 6 },
    },
  },
})
if (!survey.commits || survey.areas.length === 0) {
  throw new Error(`nothing was reviewed: ${survey.problem || "the range has no changes"}; give a range with --args '{"range": "v1.2.0..HEAD"}'`)
}

const report = await sweep({
  areas: survey.areas,
  brief: `The subject is the change shown by git diff ${survey.commits}. A defect counts only if that change ` +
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
return { ...report, subject: `${range || "since the last tag"} (${survey.commits})` }
