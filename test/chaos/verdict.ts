export const harms = [
  'duplicates',
  'lost items',
  'wrong values',
  'writes past the stop bound',
  'runs whose counts differ from the target',
  'rounds that did not finish',
  'workers that crashed',
] as const;
export type Harm = (typeof harms)[number];

export interface Finding {
  harm: Harm;
  /** What was harmed. A second look at it replaces the first, so nothing counts twice. */
  subject: string;
  detail: string;
  count?: number;
}

export class Verdict {
  private readonly findings = new Map<string, Finding>();

  note(finding: Finding): void {
    this.findings.set(`${finding.harm}: ${finding.subject}`, finding);
  }

  of(harm: Harm): Finding[] {
    return [...this.findings.values()].filter((finding) => finding.harm === harm);
  }

  count(harm: Harm): number {
    return this.of(harm).reduce((sum, { count = 1 }) => sum + count, 0);
  }

  get isClean(): boolean {
    return this.findings.size === 0;
  }
}
