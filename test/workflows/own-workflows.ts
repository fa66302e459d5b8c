import { proxyActivities } from '@temporalio/workflow';

export * from 'holdpoint/workflows';

export function greeting(name: string): Promise<string> {
  return proxyActivities<{ greet(name: string): Promise<string> }>({ startToCloseTimeout: '1m' }).greet(name);
}
