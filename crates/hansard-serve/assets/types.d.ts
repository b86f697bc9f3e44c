/** The parts of the API's replies that the viewer reads. /openapi.json describes them in full. */

export type Query = Record<string, string | number | boolean | null | undefined>;
/** A part of a list. `next` is the cursor of the next part, and `notice` says why the list may not be whole. */
export type Page<T> = { items: T[]; next: string | null; notice?: string };
/** Parsed Markdown. `value` is a link's address, a code block's language or a list's first number. */
export type Markup = string | { tag: keyof HTMLElementTagNameMap; value?: string; children: Markup[] };
/** A reply that comes with its texts parsed, each under an event's ref or a field's name. */
export type Formatted = { markup: Record<string, Markup[] | undefined> };

/** What the reader's token allows. A limited one sees only some projects, and neither the graph nor the store's state. */
export type Token = { writes: boolean; limited: boolean };

/** What a page is drawn with. */
export type Visit = {
  main: HTMLElement;
  url: URL;
  /** The ref in the address, if it has one. */
  ref: string;
  /** Fires when the reader leaves the page. */
  signal: AbortSignal;
  token: Token;
};

export type Project = { name: string; key: string; sessions: number };
export type Session = {
  ref: string;
  agent: string;
  project: string;
  title: string;
  branch: string | null;
  model: string | null;
  author: string | null;
  automated: boolean;
  started: string;
  ended: string;
  events: number;
  prompts: number;
  tokens: { input: number; cached: number; output: number };
};
export type Hit = {
  ref: string;
  session: string | null;
  agent: string | null;
  project: string | null;
  kind: string;
  time: string;
  snippet: string;
  highlights: [number, number][];
  offset: number;
  title: string | null;
  author: string | null;
  remark: string | null;
};
export type Results = { hits: Hit[]; next: string | null; notices: string[] };
/** An event, or a part of a long one: `text` starts at byte `offset` of a text that has `bytes` in all. */
export type SessionEvent = {
  ref: string;
  kind: string;
  time: string;
  text: string;
  offset: number;
  bytes: number;
  details: {
    tool?: string;
    /** In a tool result, the id of its call. */
    call?: string;
    command?: string;
    reads?: string[];
    writes?: string[];
    exit?: number;
    failed?: boolean;
  };
};
export type Conversation = Formatted & {
  session: Session;
  thread: string;
  events: SessionEvent[];
  first: string | null;
  last: string | null;
  has_earlier: boolean;
  has_later: boolean;
};
export type Subagent = { thread: string; started: string; task: string };
export type CommandRun = { command: string; ref: string | null; failures: number; passed: boolean };
export type Digest = Formatted & {
  files_changed: string[];
  commands: CommandRun[];
  commits: string[];
  pull_requests: string[];
  open: string[];
  notice: string | null;
};
export type Revision = {
  revision: string;
  time: string;
  kind: string;
  title: string;
  body?: string;
  tags?: string[];
  importance: number;
  pinned: boolean;
  state: string;
  status?: string;
  origin: string;
  author?: string;
  project: string | null;
};
export type Note = Revision & {
  ref: string;
  /** Why the note no longer holds, if it does not. */
  fate: string | null;
  conflict: boolean;
  redacted?: boolean;
  notice?: string;
};
export type NoteHistory = Note & Formatted & { earlier: Revision[]; source_refs: string[]; link_refs: string[] };
/** What is sent to write or change a note. A change keeps the fields that it leaves out. */
export type NoteFields = {
  text?: string;
  kind?: string;
  status?: string;
  importance?: number;
  tags?: string[];
  pinned?: boolean;
  project?: string;
  global?: boolean;
};
export type Forgotten = { events: number; sessions: number; notes: number; facts: number };
export type Blame = {
  session: Session;
  file: string;
  changed: boolean;
  times: number;
  ref: string;
  time: string;
  asked: string | null;
  said: string | null;
};
export type GraphNode = { id: number; kind: string; name: string; project: string | null; weight: number };
export type Edge = { from: GraphNode; relation: string; to: GraphNode; count: number; evidence: string | null };
/** One agent's or one project's part of the activity. */
export type Share = {
  name: string;
  key: string;
  sessions: number;
  events: number;
  input_tokens: number;
  cached_tokens: number;
  output_tokens: number;
};
export type Day = { day: string; events: Record<string, number> };
export type Overview = { days: Day[]; agents: Share[]; projects: Share[]; other_projects: number };
export type AgentStatus = {
  agent: string;
  sessions: number;
  latest_event: string | null;
  last_hook: string | null;
  behind: number;
  wired: boolean | null;
};
export type Status = {
  notes: number;
  text_bytes: number;
  disk: Record<string, number>;
  worker_running: boolean;
  activity: string | null;
  trouble: string | null;
  capture_enabled: boolean;
  word_search: string;
  meaning_search: string;
  agents: AgentStatus[];
  unread_records: number;
};
export type Diagnosis = { checks: { name: string; fault: string | null; remedy: string | null }[]; warnings: string[] };
export type Job = { id: string; about: string; why: string; failure: string | null };
export type Jobs = {
  held: string | null;
  jobs: Page<Job>;
};
export type Usage = {
  provider: string | null;
  calls: number;
  tokens: number;
  daily_calls: number;
  daily_tokens: number;
};
export type Recall = { ref: string; time: string; moment: string; agent: string; opened: boolean };

/** What each GET answers with. */
export type Replies = {
  token: Token;
  search: Results;
  projects: Page<Project>;
  agents: string[];
  sessions: Page<Session>;
  "sessions/{ref}": Session;
  "sessions/{ref}/events": Conversation;
  "sessions/{ref}/subagents": Subagent[];
  "sessions/{ref}/digest": Digest;
  "sessions/{ref}/resume": string;
  "events/{ref}": SessionEvent;
  notes: Page<Note>;
  "notes/{ref}": NoteHistory;
  blame: Page<Blame>;
  "graph/nodes": Page<GraphNode>;
  "graph/neighbours": Page<Edge>;
  "graph/together": Page<GraphNode>;
  "graph/walk": { start: GraphNode };
  overview: Overview;
  status: Status;
  doctor: Diagnosis;
  jobs: Jobs;
  usage: Usage;
  recalls: Page<Recall>;
};

/** What each change answers with. */
export type Changes = {
  "POST notes": Note;
  "PATCH notes/{ref}": Note;
  "POST notes/{ref}/undo": Note;
  "POST forget/preview": Forgotten;
  "POST forget": Forgotten;
};
