export const meta = {
  name: "bug-sweep-deep",
  description: "Find bugs from eight angles in two rounds; two verifiers must agree on each.",
  args: { areas: [], rounds: 2 },
  phases: ["find", "merge", "verify"],
  maxAgents: 2000,
}

return sweep({
  areas: args.areas,
  rounds: args.rounds,
  verifiers: 2,
  lenses: {
    ...sweep.lenses,
    recovery: "state left wrong by a crash, timeout or retry: writes that are not atomic, effects that happen twice, " +
      "migrations that lose data or cannot be run again, and start-up code that cannot read what a failure left.",
    boundaries: "false assumptions about other systems: a library's or service's contract, exit codes, partial reads, " +
      "paging, missing timeouts, and differences between platforms or versions that the project supports.",
    resources: "what grows or stalls at realistic sizes: files, connections, tasks or listeners never released, " +
      "queues and caches with no bound, quadratic work, and a query or request for each item of a list.",
    flows: "a user's tasks, followed from end to end: steps that cannot be completed or undone, stale or misleading " +
      "status, success shown after a failure, and input lost on the way.",
  },
})
