import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect } from 'vitest';
import { builtCli, environmentOf, type Place } from './cli.js';

/** A fenced block. A second word after its language names the file that the reader saves it as. */
interface Block {
  language: string;
  file: string | undefined;
  body: string;
}

/** A page's blocks by heading. Those before the first `##` are under ''. */
export function sectionsOf(page: string): Map<string, Block[]> {
  const sections = `\n${readFileSync(page, 'utf8')}`.split(/^## /m).map((section) => {
    const fences = [...section.matchAll(/^```(\w+) ?(\S+)?\n(.*?)^```$/gms)];
    const blocks = fences.map(([, language = '', file, body = '']) => ({ language, file, body }));
    return [section.slice(0, section.indexOf('\n')), blocks] as const;
  });
  return new Map(sections);
}

/** Does what a reader does: saves the files, runs the SQL, types the commands and copies the digests. */
export function readerAt(place: Place, runSql: (sql: string) => Promise<void>) {
  let digest = '';

  async function type(command: string, shown: string[]): Promise<void> {
    const script = `holdpoint() { "$NODE" "$CLI" "$@"; }; ${command.replace('DIGEST', digest)} 2>&1`;
    const env = { ...environmentOf(place), NODE: process.execPath, CLI: builtCli };
    const shell = spawn('sh', ['-c', script], { cwd: place.directory, env, stdio: ['ignore', 'pipe', 'ignore'] });
    const [output, [code]] = await Promise.all([text(shell.stdout), once(shell, 'close')]);
    // 3 means that the run waits for a person.
    expect([0, 3], `${command}\n${output}`).toContain(code);
    digest = /--digest (\w+)/.exec(output)?.[1] ?? digest;
    for (const line of shown) expect(output.split('\n'), command).toContain(line.replace('DIGEST', digest));
  }

  return async function follow(blocks: Block[] = []): Promise<void> {
    for (const { language, file, body } of blocks) {
      if (file) writeFileSync(join(place.directory, file), body);
      else if (language === 'sql') await runSql(body);
      if (language !== 'console') continue;
      for (const exchange of body.split(/^\$ /m).slice(1)) {
        const [command = '', ...shown] = exchange.trimEnd().split('\n');
        await type(command, shown);
      }
    }
  };
}
