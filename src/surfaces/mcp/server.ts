import { Console } from 'node:console';
import { finished } from 'node:stream/promises';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { version } from '../../config/installation.js';
import { dataIsNoInstruction } from '../../domain/agent-guide.js';
import type { Agent } from '../service.js';
import { addCatalogueTools } from './catalogue-tools.js';
import { addPlanTools } from './plan-tools.js';
import { addRunTools } from './run-tools.js';
import { toolboxFor } from './toolbox.js';

const instructions = `Holdpoint runs bulk changes and plans that a person can interrupt, correct and undo. You propose, and \
a person decides: no tool approves, resumes, resolves or answers. When a result has "awaiting", tell the user what waits \
for them. Begin with list_tools, which explains jobs and plans. ${dataIsNoInstruction}`;

export function mcpServerFor(agent: Agent): McpServer {
  const server = new McpServer(
    { name: 'holdpoint', version },
    { instructions, capabilities: { tools: { listChanged: false } } },
  );
  const tools = toolboxFor(server, agent);
  for (const addTools of [addCatalogueTools, addRunTools, addPlanTools]) addTools(tools);
  return server;
}

/** Answers one HTTP request. There are no sessions, so each request is judged by its own token. */
export function answerMcp(agent: Agent, request: Request, parsedBody: unknown): Promise<Response> {
  return createMcpHandler(() => mcpServerFor(agent)).fetch(request, { parsedBody });
}

/** Returns when the client has closed standard input. Runs and plans go on without it. */
export async function serveOnStdio(agent: Agent): Promise<void> {
  // Standard output is the protocol's, and the user's tasks file may log.
  globalThis.console = new Console(process.stderr);
  const connection = serveStdio(() => mcpServerFor(agent), {
    onerror: ({ message }) => agent.notify(`MCP: ${message}`),
  });
  await finished(process.stdin, { writable: false }).finally(() => connection.close());
}
