import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

// The same paths lead there from src/ and from dist/.
export const version: string = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')).version;
export const builtCli = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

/** The program and arguments that run the CLI in another process. */
export function ownCommand(configFile: string): [string, ...string[]] {
  return [process.execPath, builtCli, '--config', resolve(configFile)];
}
