const folders = (...names) => `^src/(${names.join('|')})/`;
const packages = (...names) => `(^|/)node_modules/(${names.join('|')})/`;
const temporal = packages('@temporalio');

const forbid = (name, comment, from, to) => ({ name, comment, severity: 'error', from: { path: from }, to });

module.exports = {
  forbidden: [
    forbid('domain-is-pure', 'The domain does no I/O, and runs inside the workflow sandbox.', folders('domain'), {
      pathNot: [folders('domain'), packages('zod', 'big[.]js', '@types/big[.]js', '@noble/hashes')],
    }),
    forbid('workflows-only-sequence', 'Workflows reach the world through activities.', folders('workflows'), {
      pathNot: [folders('workflows', 'domain', 'activities'), packages('@temporalio/workflow', '@temporalio/common')],
    }),
    forbid('workflows-know-activity-types', 'Activity code must stay out of the bundle.', folders('workflows'), {
      path: folders('activities'),
      dependencyTypesNot: ['type-only'],
    }),
    forbid(
      'adapters-stand-alone',
      'Only the layers above combine them.',
      folders('ledger', 'connectors', 'engine/model'),
      {
        path: folders('ledger', 'connectors', 'engine/model'),
        pathNot: ['^src/$1/', '^src/connectors/(sqlite/lock|postgres/pooler)[.]ts$'],
      },
    ),
    forbid('no-temporal', 'These parts work with no Temporal.', folders('ledger', 'connectors', 'engine'), {
      path: [temporal, folders('workflows', 'activities', 'commands')],
    }),
    forbid('commands-do-not-write', 'Only a worker writes to a target.', folders('commands'), {
      path: folders('activities', 'engine/execute'),
    }),
    forbid('surfaces-use-the-client', 'Go through client.ts or worker.ts.', folders('surfaces'), {
      path: folders('ledger', 'connectors', 'activities', 'workflows', 'engine', 'commands'),
      pathNot: '^src/(engine/model/guide|commands/plan/client)[.]ts$',
    }),
    forbid('page-runs-in-a-browser', 'It asks the API, and takes only its types.', folders('surfaces/web'), {
      pathNot: [
        folders('surfaces/web'),
        '^src/domain/(words|report/progress)[.]ts$',
        packages('react', 'react-dom', '@tanstack'),
      ],
      dependencyTypesNot: ['type-only'],
    }),
    forbid('page-is-built-apart', 'Its sources are not in the Node build.', '^src/(?!surfaces/web/)', {
      path: folders('surfaces/web'),
    }),
    forbid('embedded-loads-quickly', 'Every command loads it, even `say`.', folders('runtime/embedded'), {
      path: temporal,
    }),
    forbid('no-cycles', 'Move what both need into a file of its own.', '^src/', { circular: true }),
    forbid('no-unresolved', 'No other rule can judge an import that leads nowhere.', '^src/', {
      couldNotResolve: true,
    }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsConfig: { fileName: 'tsconfig.json' },
    // An import of a type crosses a boundary too.
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'require', 'node', 'default'] },
  },
};
