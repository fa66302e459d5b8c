import { useQuery } from '@tanstack/react-query';
import { get } from './http.js';
import { useSession } from './session.js';
import type { Caller } from './types.js';

const ranks: Record<Caller['role'], number> = { view: 0, propose: 1, approve: 2 };

export function useCaller(): Caller | undefined {
  const { token } = useSession();
  return useQuery({
    queryKey: ['caller', token],
    queryFn: ({ signal }) => get<Caller>('/me', signal),
    staleTime: 30_000,
    refetchInterval: ({ state }) => (state.data ? false : 3000),
  }).data;
}

/** Whether the token has this role or a higher one. The page offers nothing that the server would forbid. */
export function useMay(role: Caller['role']): boolean {
  const caller = useCaller();
  return caller !== undefined && ranks[caller.role] >= ranks[role];
}
