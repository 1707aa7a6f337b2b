/** What a page is given. */
interface App {
  api: import('../internal/webkit/web/kit/api.js').Api;
  /** Ends when the page is left. */
  signal: AbortSignal;
  /** What follows the page's name in the address. */
  argument: string;
  pulse: import('./web/pulse.js').Pulse;
  /** Loads the agents anew, and turns to one if it is named. */
  restart(agent?: string): Promise<void>;
}

/** The part of JSON Schema that a form reads. */
interface Schema {
  type?: string | string[];
  title?: string;
  description?: string;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  required?: string[];
  enum?: unknown[];
  default?: unknown;
  minimum?: number;
  maximum?: number;
  /** It is a secret. */
  writeOnly?: boolean;
  /** Its place among the settings that set-up asks for. */
  'x-ask'?: number;
}

/** One value in a form. */
interface Setting {
  schema: Schema;
  label: string;
  /** What the file has, or will have. Undefined if it has nothing. */
  value: any;
  /** What holds while the file has nothing. */
  fallback?: any;
  /** It lies inside a secret. */
  secret?: boolean;
  set(value: unknown): void;
}
