/** An account, as bench.User gives it. */
interface User {
  id: number;
  login: string;
  name: string;
  installer: boolean;
}

/** A terminal or a chat, as bench.Session gives it, with its state. */
interface Session {
  id: string;
  kind: string;
  name: string;
  runtime: string;
  command: string;
  bypass: boolean;
  dir: string;
  project: string;
  parent: string;
  state: 'ended' | 'idle' | 'working' | 'waiting';
  created_at: string;
  updated_at: string;
}

/** What a page or a section of the settings is given. */
interface Context {
  user: User;
  desk: import('./web/shell/desk.js').Desk;
  /** Ends when it is no longer shown. */
  signal: AbortSignal;
  /** What follows its name in the address. */
  query: URLSearchParams;
}

/** What the view of a session is given. */
interface View extends Context {
  /** Always the current record. `desk.watch` tells of changes. */
  readonly session: Session;
  /** A place in the pane's header for the view's own buttons. */
  actions: HTMLElement;
}

/** A part of the page that is loaded when it is first shown. */
interface Entry<Given> {
  title: string;
  icon: import('../internal/webkit/web/kit/icons.js').IconName;
  load(): Promise<{ default: (given: Given) => Child | Promise<Child> }>;
  /** Whether this account has it. If this fails, as with a 404 from a feature that is off, it hasn't. */
  offered?(user: User): unknown;
}
