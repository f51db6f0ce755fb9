export const meta = {
  name: "security-auth-review",
  description: "Review authentication, authorization, sessions, untrusted input and secrets; try to refute each finding.",
  args: { areas: [] },
  phases: ["find", "merge", "verify"],
}

return sweep({
  areas: args.areas,
  brief: "This is a security review for the code's owners, done by reading: contact no service and use no credential. " +
    "A finding must say who the attacker is, what they control, which boundary they cross and what they gain. " +
    "What an administrator or the local user may already do is not a finding, nor is a dummy secret in a test.",
  lenses: {
    authentication: "ways to act as someone else: entry points that skip authentication, signatures, issuers or expiry " +
      "left unchecked, weak password storage, flaws in reset, linking or second-factor flows, and checks that fail open.",
    authorization: "ways to exceed one's rights: objects fetched by id with no check of owner or tenant, roles taken " +
      "from the client, fields that should not be assignable, and checks missing from bulk, export or background paths.",
    sessions: "flaws in the life of sessions and tokens: guessable values, no rotation at login, survival after logout " +
      "or revocation, replay, unsafe cookie or cross-origin settings, forged requests, and unchecked redirects or OAuth state.",
    input: "untrusted data that reaches a query, command, template, page, file path, deserializer or outgoing request " +
      "without the escaping or validation that the destination needs.",
    secrets: "secrets and private data in source, logs, errors, URLs, client bundles or readable files; certificate " +
      "checks turned off; misused cryptography; and defaults that are unsafe in production.",
  },
})
