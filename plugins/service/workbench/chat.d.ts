/** What the packages chat and usage send. */
declare namespace Chat {
  interface Attachment { id: string; name: string; size: number }
  interface Message { id: string; text: string; files?: Attachment[] }
  interface Tool { id: string; title: string; kind?: string; status?: string; input?: string; output?: string; diff?: string }
  interface Question { id: string; tool: Tool; options: { id: string; name: string; kind: string }[] }

  interface Event {
    at?: number;
    kind: 'user' | 'text' | 'thought' | 'tool' | 'plan' | 'answer' | 'notice' | 'end' | 'clear';
    text?: string;
    tone?: 'warn' | 'bad';
    files?: Attachment[];
    tool?: Tool;
    plan?: { text: string; status: string }[];
  }

  interface Status {
    state: Session['state'];
    runtime: string;
    trouble: string;
    starting: boolean;
    mode?: string;
    queue: Message[];
    draft: Message;
    questions: Question[];
    pickers?: { category: string; value: string; choices: [string, string][] }[];
    commands?: { name: string; description: string }[];
    used: number;
    size: number;
  }

  interface Frame { events: Event[]; from: number; reset?: boolean; status?: Status }
  interface Hit { session: string; at: number; kind: string; parts: string[] }
  interface Total { key: string; name: string; turns: number; tool_calls: number; tokens: number | null; counted: number; usd: number | null; priced: number }
  interface Turn { started_at: string; user: string; runtime: string; model: string; project: string; outcome: string; tokens: number | null; usd: number | null }
  interface Dashboard { window_hours: number; total: Total; trend: Total[]; by: Record<string, Total[] | undefined>; latest: Turn[] }
}
