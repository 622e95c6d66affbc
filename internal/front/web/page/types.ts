// Generated from the server's routes. Do not edit it; run: go test ./internal/front/web -update

export interface Gets {
  "runs": RunList;
  "waiting": Summary[] | null;
  "waiting/count": number;
  "runs/{run}": Update;
  "runs/{run}/script": Script;
  "runs/{run}/changes": Changes;
  "runs/{run}/branch": ChangedFile[] | null;
  "runs/{run}/node": Conversation;
  "runs/{run}/draft": string;
  "runs/{run}/role": Role;
  "runs/{run}/artifact": Preview;
  "runs/{run}/decision": Decision;
  "goals": Goal[] | null;
  "goals/{goal}": Goal;
}

export interface Posts {
  "runs/{run}/answer": { body: Answering; reply: Question };
  "runs/{run}/stop": { body: Nothing; reply: Nothing };
  "runs/{run}/resume": { body: Resumption; reply: Started };
  "runs/{run}/steer": { body: Steering; reply: Receipt };
  "runs/{run}/skip": { body: Steering; reply: Receipt };
  "runs/{run}/rewind/preview": { body: Rewinding; reply: RewindReport };
  "runs/{run}/rewind": { body: Rewinding; reply: Started };
  "runs/{run}/undo": { body: Undoing; reply: UndoReport };
  "goals/{goal}/pause": { body: Nothing; reply: Goal };
  "goals/{goal}/resume": { body: Resumption; reply: Started };
}

export interface Answering {
  question: string;
  text: string;
}

export interface Artifact {
  id: string;
  kind: string;
  version: number;
  title: string;
  description?: string;
  primary?: boolean;
  contentType: string;
  path?: string;
}

export interface Branch {
  branch: string;
  role: string;
  files: number;
  note?: string;
  problem?: string;
}

export interface ChangedFile {
  path: string;
  change?: string;
  outcome?: string;
  reason?: string;
  patch: string;
  added: number;
  removed: number;
  isCut?: boolean;
}

export interface Changes {
  runId: string;
  goalId?: string;
  branch?: string;
  files: FileOutcome[] | null;
  memory?: Remembered[];
  patch?: string;
  notes?: string[];
  predecessors?: string[];
  changed: ChangedFile[] | null;
}

export interface Check {
  command: string;
  passed: boolean;
  attempt: number;
  exitCode: number;
  output?: string;
}

export interface Column {
  field: string;
  label?: string;
  unit?: string;
}

export interface Conversation {
  messages: Message[] | null;
  total: number;
  outcome: Section[] | null;
}

export interface Decision {
  open: boolean;
  answer?: string;
  text: string;
}

export interface Delay {
  reason: string;
  message: string;
  until?: string;
}

export interface Detail {
  name: string;
  text: string;
  patch?: boolean;
}

export interface Drawing {
  columns: Column[] | null;
  rows: unknown[][] | null;
  total: number;
  unplaced?: number;
  laneTotals?: number[];
  type?: string;
  scale?: string;
  baseline?: unknown;
  lanes?: string[];
}

export interface Edge {
  from: string;
  to: string;
}

export interface Entry {
  seq: number;
  at: string;
  kind: string;
  node?: string;
  text: string;
}

export interface Evidence {
  checks?: Check[];
  tampered?: string[];
  outside?: string[];
  deciders?: string[];
  setAside?: string[];
  uncommitted?: string;
  ignored?: string[];
  hidden?: string[];
  accepted?: string[];
  unguarded?: string[];
  state: string;
}

export interface FailedChild {
  site: string;
  child: string;
  error: Failure;
  count: number;
}

export interface Failure {
  code: string;
  message: string;
  violations?: Violation[];
  finalText?: string;
  mismatch?: Mismatch;
  providerStop?: ProviderFault;
  limit?: string;
  swallowed?: boolean;
  unresolved?: boolean;
  line?: number;
  column?: number;
}

export interface Fallback {
  from: string;
  to: string;
  cause?: string;
  switches: number;
}

export interface FileOutcome {
  path: string;
  change?: string;
  outcome?: string;
  reason?: string;
}

export interface Goal {
  goalId: string;
  status: string;
  reason?: string;
  objective: string;
  workspace: string;
  rounds: number;
  usage: Usage;
  elapsedSeconds: number;
  limits: GoalLimits;
  checks?: string[];
  passes?: number;
  protect?: string[];
  model?: string;
  judge?: string;
  workflow?: string;
  createdAt: string;
  updatedAt: string;
  asks: number;
  rejections?: number;
  interrupted?: boolean;
  only?: string[];
  branch?: string;
  base?: string;
  commit?: string;
  checkout?: string;
  kept?: Branch[];
  deciders?: string[];
  caveats?: string[];
  files?: GoalFile[];
  filesProblem?: string;
  report?: string;
  reportFile?: string;
  plan?: string;
  notes?: string[];
  waiting?: (Question | Delay)[];
  history?: Round[];
}

export interface GoalFile {
  path: string;
  change: string;
  unsure?: boolean;
}

export interface GoalLimits {
  maxRounds: number;
  maxAsks?: number;
  maxTokens?: number;
  maxCostUsd?: number;
  timeoutSeconds?: number;
}

export interface Interval {
  from: number;
  to: number;
}

export interface Limits {
  maxAsks?: number;
  maxTokens?: number;
  maxCostUsd?: number;
  timeoutSeconds?: number;
}

export interface Mark {
  status: string;
  at: number;
}

export interface Markup {
  tag?: string;
  text?: string;
  attributes?: Record<string, string>;
  children?: Markup[];
}

export interface Match {
  verdict: string;
  run?: string;
  node?: string;
  reason: string;
  unsure?: boolean;
  doubt?: string;
  model?: string;
  usage?: StoredUsage;
}

export interface Message {
  speaker: string;
  text?: string;
  reasoning?: string;
  toolCalls?: ToolCall[];
  toolCallId?: string;
  failed?: boolean;
  images?: Picture[];
  turn?: number;
  subagent?: string;
}

export interface Mismatch {
  expected: string;
  got: string;
}

export interface NodeState {
  node: string;
  op: string;
  status: string;
  role?: string;
  phase?: string;
  label?: string;
  exitCode?: number;
  error?: Failure;
  rejections?: number;
  usage?: Usage;
  model?: string;
  backoff?: string;
  fallback?: string;
  todo?: Todo[];
  unreadMessages?: number;
  skipping?: boolean;
  match?: Match;
}

export interface Nodes {
  executed: number;
  replayed: number;
  failed: number;
}

export interface Nothing {
}

export interface Picture {
  type: string;
  data: string | null;
}

export interface Plan {
  dialect?: string;
  commands: string[] | null;
  roles: string[] | null;
  phases: string[] | null;
  models: string[] | null;
  preferred?: string[];
  definitions?: string[];
  agentTypes?: string[];
  isolates?: boolean;
  ignoresArgs?: boolean;
  artifacts: PlannedArtifact[] | null;
  sites: Site[] | null;
  edges: Edge[] | null;
}

export interface PlannedArtifact {
  id: string;
  kind: string;
}

export interface Preview {
  fileName: string;
  bytes: number;
  drawing?: Drawing;
  markdown?: Markup;
  image?: string;
  document?: string;
  text?: string;
}

export interface Problem {
  code: string;
  message: string;
}

export interface Proof {
  evidence?: Evidence;
  verdict?: Verdict;
}

export interface ProviderFault {
  kind: string;
  providerId?: string;
  modelId?: string;
  providerCode?: string;
  rawMessage?: string;
  resetAt?: string;
}

export interface Question {
  reason: string;
  id: string;
  from: string;
  message: string;
  details?: Detail[];
  cut?: boolean;
  context?: string;
  name?: string;
  node: string;
  line?: number;
  type?: string;
  schema?: unknown;
  choices?: string[];
  personOnly?: boolean;
  deadline?: string;
  raisedAt?: string;
}

export interface Receipt {
  text: string;
}

export interface Remembered {
  kind: string;
  name: string;
  outcome: string;
  reason?: string;
}

export interface Resumption {
  maxRounds: number;
  maxAsks?: number;
  maxTokens?: number;
  maxCostUsd?: number;
  timeoutSeconds?: number;
  retryFailed?: boolean;
  note?: string;
}

export interface RewindReport {
  runId: string;
  node: string;
  turn: number;
  files: FileOutcome[] | null;
  again: RewoundNode[] | null;
  later?: string[];
  notes?: string[];
}

export interface Rewinding {
  node: string;
  turn: number;
  say?: string;
}

export interface RewoundNode {
  node: string;
  reason: string;
}

export interface Role {
  name: string;
  model: string;
  agentType?: string;
  system?: string;
  effort?: string;
  access?: string;
  tools?: string[];
  denied?: string[];
  isolation?: string;
  forkOf?: string;
}

export interface Round {
  round: number;
  notes?: string[];
  runId?: string;
  work?: Work;
  evidence?: Evidence;
  judgeRunIds?: string[];
  verdict?: Verdict;
  rechecks?: Proof[];
  commit?: string;
  undone?: boolean;
  usage?: StoredUsage;
}

export interface Row {
  node: string;
  op: string;
  status: string;
  role?: string;
  phase?: string;
  label?: string;
  exitCode?: number;
  error?: Failure;
  rejections?: number;
  usage?: Usage;
  model?: string;
  backoff?: string;
  fallback?: string;
  todo?: Todo[];
  unreadMessages?: number;
  skipping?: boolean;
  match?: Match;
  index: number;
  changed: number;
  roleNode?: string;
  tool?: string;
  delay?: string;
  marks: Mark[] | null;
}

export interface RunList {
  runs: Summary[] | null;
  more: boolean;
  workspace: string;
}

export interface Script {
  name: string;
  hash: string;
  source: string;
  plan: Plan;
  children?: Record<string, Script>;
}

export interface Section {
  name: string;
  text: string;
  patch?: boolean;
}

export interface Site {
  id: string;
  op: string;
  line: number;
  column: number;
  label?: string;
  phase?: string;
  spare?: boolean;
  repeats?: boolean;
  roles?: string[];
  place?: string;
  schema?: unknown;
  dialect?: string;
  child?: string;
  computed?: boolean;
  type?: string;
  filled?: boolean;
  argumentsEnd?: number;
}

export interface Started {
  id: string;
}

export interface Steering {
  node: string;
  text?: string;
}

export interface Stored {
  updates: Update[] | null;
  script: Script;
  changes: Changes;
  artifacts: Record<string, Preview> | null;
  downloads: Record<string, string> | null;
  roles: Record<string, Role> | null;
  nodes: Record<string, Conversation> | null;
  branches: Record<string, ChangedFile[]> | null;
}

export interface StoredUsage {
  inputTokens?: number;
  cachedTokens?: number;
  cacheWriteTokens?: number;
  outputTokens?: number;
  costUsd?: number;
  cacheSavingUsd?: number;
  unpriced?: boolean;
  estimated?: boolean;
}

export interface Summary {
  runId: string;
  name: string;
  workspace: string;
  goalId?: string;
  status: string;
  stopReason?: string;
  createdAt: string;
  updatedAt: string;
  resumedFrom?: string;
  supersededBy?: string;
  undone?: boolean;
  waiting?: (Question | Delay)[];
  model?: string;
  result?: unknown;
  error?: Failure;
  nodes: Nodes;
  usage: Usage;
  access?: string;
  branches?: Branch[];
  reused?: number;
  reusable?: boolean;
  asks?: number;
  activeSeconds?: number;
  limits?: Limits;
  artifacts?: Artifact[];
  unhandled?: Failure[];
  reportCount?: number;
  rejections?: number;
  failedChildCount?: number;
  reports?: unknown[];
  failures?: NodeState[];
  repaired?: NodeState[];
  failedChildren?: FailedChild[];
  nonzeroExits?: number;
  exited?: NodeState[];
  saved?: Usage;
  queued?: number;
  fallbacks?: Fallback[];
  remembered?: string[];
  warnings?: string[];
}

export interface Todo {
  text: string;
  status: string;
}

export interface ToolCall {
  id: string;
  name: string;
  arguments: string;
  path?: string;
  diff?: string;
}

export interface UndoReport {
  runId: string;
  goalId?: string;
  branch?: string;
  files: FileOutcome[] | null;
  memory?: Remembered[];
  patch?: string;
  notes?: string[];
  predecessors?: string[];
}

export interface Undoing {
  redo?: boolean;
}

export interface Update {
  summary: Summary;
  result?: string;
  next: number;
  events: number;
  rows: Row[] | null;
  entries: Entry[] | null;
  launches: Interval[] | null;
  failedChildren: FailedChild[] | null;
  calls: Record<string, number> | null;
  fed: Record<string, number> | null;
  phase: string;
  program: string;
}

export interface Usage {
  inputTokens: number;
  cachedTokens?: number;
  cacheWriteTokens?: number;
  outputTokens: number;
  costUsd?: number;
  pricedUsd?: number;
  cachedShare?: number;
  cacheSavingUsd?: number;
  estimated?: boolean;
}

export interface Verdict {
  passed: boolean;
  by: string;
  reason: string;
  nextAction?: string;
  blocked?: boolean;
}

export interface Violation {
  path: string;
  expected: string;
  got: string;
}

export interface Work {
  said?: string;
  caveats?: string;
  error?: string;
  obstacle?: string;
  changes?: string[];
  changeCount?: number;
  state: string;
  head?: string;
}
