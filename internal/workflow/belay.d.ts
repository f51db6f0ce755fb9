// The globals of a belay workflow script.

/** `export const meta = {…}`, before any agent or step. */
interface Meta {
  name?: string;
  description?: string;
  version?: string | number;
  whenToUse?: string;
  /** What steps may change. `--scope` replaces it. */
  scope?: string | string[];
  /** What every step must pass; a timeout is in seconds. `--check` replaces it. */
  checks?: string | (string | { run: string; timeout?: number })[];
  /** Arguments and their defaults. When set, any other argument is refused. */
  args?: Record<string, unknown>;
  /** When set, any other phase is refused. */
  phases?: (string | { title: string; detail?: string })[];
  /** 16 by default; at most 64. */
  maxConcurrency?: number;
  /** 1,000 by default; at most 2,000. */
  maxAgents?: number;
}

interface CallOptions {
  /** Names the call in status, logs, `--agent` and `--model-map`. */
  label?: string;
  /** The latest `phase()` by default. */
  phase?: string;
  model?: string;
  effort?: string;
  /** Accepted for scripts written for other tools. It has no effect but a notice. */
  agentType?: string;
}

/** What `agent()` and `step()` reject with. */
interface CallFailed extends Error {
  name: "CallFailed";
  id: string;
  reason: string;
}

/** Runs a read-only agent, and gives its answer, validated against a JSON Schema. */
declare function agent<T = any>(prompt: string, options: CallOptions & { schema: object }): Promise<T>;
/** Runs a read-only agent, and gives its answer as text. */
declare function agent(prompt: string, options?: CallOptions): Promise<string>;

interface StepOptions extends CallOptions {
  goal: string;
  /** The same as `label`. */
  id?: string;
  /** Inside the approved scope; all of it by default. */
  scope?: string | string[];
  /** More paths, as a model guessed them. If one is not allowed, the step gets all of the approved scope. */
  likely?: string | string[];
  forbid?: string | string[];
  /** Criteria that the reviewer must answer. */
  done?: string | string[];
  tests?: "allow" | "ask" | "add-only" | "never";
  /** The step's tests must fail without the rest of its change. */
  prove?: boolean;
  human?: boolean;
  prewalk?: boolean;
}

/** Makes one change through every gate, and settles once it has landed. */
declare function step(options: StepOptions): Promise<{ id: string; commit: string; attempts: number; set_aside?: string[] }>;

/** Runs tasks at once. One that fails gives null. */
declare function parallel<T>(tasks: ((() => T | Promise<T>) | Promise<T>)[]): Promise<(T | null)[]>;
/** Takes each item through the stages without waiting for the others. One that fails gives null. */
declare function pipeline<I>(items: I[], ...stages: ((previous: any, item: I, index: number) => unknown)[]): Promise<any[]>;
declare function phase(title: string): void;
declare function log(...values: unknown[]): void;
/** Counts a file's lines at the run's tip; null if there is no such file. */
declare function lines(path: string): Promise<number | null>;

/** Resolves a git range, by default the commits since the latest tag; null if there is no such range. */
declare function changes(range?: string): Promise<{ base: string; tip: string; files: string[] } | null>;

/** From `--args`, over the defaults in `meta.args`. */
declare const args: any;

declare const budget: {
  /** The limit on tokens, if there is one. */
  readonly total: number | null;
  /** Tokens used; null when unknown. */
  spent(): number | null;
  /** Tokens left; Infinity with no limit, null when unknown. */
  remaining(): number | null;
  /** Operations left. */
  operations(): number;
  /** Agents that the script may still start. */
  agents(): number;
};

/** Return `{findings}` to get a report in Markdown, JSON and SARIF. */
interface Findings {
  subject?: string;
  findings: Finding[];
  failures?: { id: string; reason: string }[];
}

interface Finding {
  summary: string;
  id?: string;
  /** Unverified by default. */
  status?: "confirmed" | "refuted" | "unverified";
  reason?: string;
  severity?: "blocker" | "high" | "medium" | "low";
  file?: string;
  line?: number;
  details?: string;
  evidence?: string[];
  repro?: string;
  duplicates?: string[];
  fix?: { step: string; commit?: string; reason?: string };
}

/** Finds defects, merges duplicates and tries to refute each, in the phases find, merge and verify. */
declare function sweep(options: {
  /** A finder for each: its name, and what it looks for. */
  lenses: Record<string, string>;
  /** Paths or topics. Each gets every lens. */
  areas?: string[];
  /** Told to finders and verifiers. */
  brief?: string;
  /** Rounds of finding, from 1 to 5. They stop when one adds nothing. */
  rounds?: number;
  /** Verifiers for each finding, from 1 to 3. */
  verifiers?: number;
}): Promise<Findings & { findings: (Finding & { paths?: string[] })[] }>;

declare namespace sweep {
  /** The four lenses of bug-sweep. */
  const lenses: Record<string, string>;
}

/** The declarative form: `export default workflow({…})`. */
declare function workflow(definition: Pick<Meta, "version" | "maxConcurrency" | "maxAgents"> & {
  name: string;
  description: string;
  phases: {
    id: string;
    title: string;
    agents: {
      id: string;
      title: string;
      prompt: string;
      model?: string;
      reasoningEffort?: string;
      sandbox?: "read-only";
      contextFrom?: {
        phaseIds: string[];
        verdicts?: ("confirmed" | "false-positive" | "needs-human-review")[];
        maxFindings?: number;
        mode?: "all" | "by-index" | "round-robin";
      };
    }[];
  }[];
}): unknown;
