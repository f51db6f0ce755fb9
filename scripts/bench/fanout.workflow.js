export default workflow({
  name: "fan-out",
  description: "Independent agents that each run a command and answer",
  maxConcurrency: 16,
  maxAgents: 2000,
  phases: [{
    id: "work",
    title: "Work",
    agents: Array.from({ length: AGENTS }, (_, i) => ({ id: `a${i}`, title: `Agent ${i}`, prompt: `Do task ${i} now.` })),
  }],
})
