export const meta = {
  name: "bug-sweep",
  description: "Find bugs, merge duplicates, and try to refute each one.",
  args: { areas: [] },
  phases: ["find", "merge", "verify"],
}

return sweep({ areas: args.areas, lenses: sweep.lenses })
