import { badInput, type HoldpointError } from '../../domain/errors.js';

export const maxShown = 10;

/** Gathers the faults of a file, so that a person can mend several at a time. */
export class RowErrors {
  private readonly lines: string[] = [];

  constructor(
    private readonly fileName: string,
    private readonly errorOf: (message: string) => HoldpointError = badInput,
  ) {}

  /** Throws once there are more than it shows, which spares reading a large file to its end. */
  add(place: string, cause: string): void {
    if (this.lines.length === maxShown) throw this.errorOf([...this.lines, 'There are more such rows.'].join('\n'));
    this.lines.push(`${this.fileName}, ${place}: ${cause}.`);
  }

  throwIfAny(): void {
    if (this.lines.length > 0) throw this.errorOf(this.lines.join('\n'));
  }
}
