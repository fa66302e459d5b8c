import type { Command } from 'commander';
import { loadMcp } from '../../../runtime/services.js';
import { warn } from '../output.js';
import { inSession } from '../session.js';

export function addMcpCommand(program: Command): void {
  program
    .command('mcp')
    .description('serve MCP on standard input and output, for an agent to read and propose')
    .action((_: unknown, command: Command) =>
      inSession(command, async ({ client }) => {
        const { serveOnStdio } = await loadMcp();
        await serveOnStdio({ client, role: 'propose', notify: warn });
      }),
    );
}
