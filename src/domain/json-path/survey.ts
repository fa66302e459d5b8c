import { distance } from 'fastest-levenshtein';
import { fieldOf, type Row } from '../value.js';
import { membersOf } from './members.js';
import { type Path, pathText } from './path.js';
import { orUnreadable, readPath } from './read.js';

interface Sought {
  path: Path;
  /** Of the paths that rows have instead, the one that goes deepest, and then is spelled most alike. */
  nearest?: { depth: number; edits: number; key: string };
}

/** Finds out which paths no row has. */
export class PathSurvey {
  private readonly sought: Map<string, Sought>;

  constructor(paths: readonly Path[]) {
    this.sought = new Map(paths.flatMap((path) => (path.steps.length > 0 ? [[pathText(path), { path }]] : [])));
  }

  get foundAll(): boolean {
    return this.sought.size === 0;
  }

  see(row: Row): void {
    for (const [name, sought] of this.sought) {
      const { column, steps } = sought.path;
      const upTo = (depth: number): unknown =>
        orUnreadable(() => readPath(fieldOf(row, column.name), { column, steps: steps.slice(0, depth) }));
      let depth = steps.length;
      while (depth >= 0 && typeof upTo(depth) !== 'string') depth--;
      if (depth === steps.length) this.sought.delete(name);
      else if (depth >= (sought.nearest?.depth ?? 0)) noteKeys(sought, depth, String(upTo(depth)));
    }
  }

  /** `advice` is empty, or a sentence with a space before it. */
  missing(): { path: string; advice: string }[] {
    return [...this.sought].map(([name, { path, nearest }]) => {
      const meant = nearest && pathText({ ...path, steps: path.steps.with(nearest.depth, nearest.key) });
      return { path: name, advice: meant ? ` Did you mean ${meant}?` : '' };
    });
  }
}

function noteKeys(sought: Sought, depth: number, parent: string): void {
  const wanted = String(sought.path.steps[depth]).toLowerCase();
  for (const { key } of membersOf(parent)) {
    if (key === undefined || Math.abs(key.length - wanted.length) > 2) continue;
    const edits = distance(wanted, key.toLowerCase());
    const isNearer = !sought.nearest || depth > sought.nearest.depth || edits < sought.nearest.edits;
    if (edits <= Math.min(2, wanted.length / 2) && isNearer) sought.nearest = { depth, edits, key };
  }
}
