import { existsSync } from 'node:fs';
import { badInput, messageOf } from '../../domain/errors.js';
import { compile } from './compile.js';
import { type Declared, declaredIn } from './declared.js';
import { cleanText } from './text.js';

interface Loaded {
  file: string;
  declared: ReadonlyMap<string, Declared>;
  isCurrent(): boolean;
}

/** The config's `tasks` file as it is at the time of each call. */
export class TasksFile {
  private latest: Promise<Loaded | null> = Promise.resolve(null);

  constructor(private readonly path: () => string | null) {}

  /** Throws `bad_input` while the file is broken. */
  async all(): Promise<ReadonlyMap<string, Declared>> {
    const file = this.path();
    if (file === null) return new Map();
    // One after the other, so that callers who come at once share one evaluation of the user's code.
    const loading = this.latest.then((last) => (last?.file === file && last.isCurrent() ? last : load(file)));
    this.latest = loading.catch(() => null);
    return (await loading).declared;
  }

  async named(name: string): Promise<Declared> {
    const all = await this.all();
    const declared = all.get(name);
    if (declared) return declared;
    throw badInput(
      all.size === 0
        ? `There is no task ${name}: the config names no tasks file. Add \`tasks: ./tasks.ts\` to it.`
        : `There is no task ${name}. ${this.path()} has: ${[...all.keys()].join(', ')}.`,
    );
  }
}

async function load(file: string): Promise<Loaded> {
  if (!existsSync(file)) throw badInput(`The tasks file ${file} does not exist.`);
  try {
    const { exports, version, isCurrent } = await compile(file);
    return { file, declared: declaredIn(exports, version), isCurrent };
  } catch (error) {
    throw badInput(`The tasks file ${file} cannot be used. ${cleanText(messageOf(error))}`);
  }
}
