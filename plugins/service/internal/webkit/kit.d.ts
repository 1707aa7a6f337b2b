/** What an element can hold. A string is always text, and what is false or absent is left out. */
type Child = Node | string | number | false | null | undefined | Child[];

/** Attributes, and listeners under names such as "onclick". */
type Props = Record<string, string | number | boolean | undefined | ((event: any) => unknown)>;

/** Markdown as markdown.go gives it. */
interface MarkdownNode {
  tag?: keyof HTMLElementTagNameMap;
  text?: string;
  children?: MarkdownNode[];
  href?: string;
  language?: string;
  align?: string;
  start?: number;
  task?: string;
}

interface MarkdownDocument {
  blocks: MarkdownNode[];
  open: string;
}
