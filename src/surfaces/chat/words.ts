export interface Words {
  /** In lower case. */
  verb: string;
  rest: string;
  /** It begins with `/` or `!`. Slack keeps `/` for its own commands. */
  isMarked: boolean;
}

export function wordsOf(text: string): Words {
  const [, mark = '', verb = '', rest = ''] = /^([/!]?)([a-z]+)(?:\s+(.*))?$/is.exec(text.trim()) ?? [];
  return { verb: verb.toLowerCase(), rest, isMarked: mark !== '' };
}

export function asksForStatus(text: string): boolean {
  return /^[/!]?status[?.]?$/i.test(text.trim());
}
