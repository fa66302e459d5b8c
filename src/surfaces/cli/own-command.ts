import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

// The same path leads there from src/ and from dist/.
const builtCli = fileURLToPath(new URL('../../../dist/cli/main.js', import.meta.url));

/** The program and arguments that run this CLI in another process. */
export function ownCommand(configFile: string): [string, ...string[]] {
  return [process.execPath, builtCli, '--config', resolve(configFile)];
}
