import type { RunView } from '../../../src/client.js';
import type { Job } from '../../../src/domain/run/job.js';
import type { Project } from '../../support/project.js';

/** MySQL ignores a column's own `references`, and gives a `text` no index or default. */
function forMysql(sql: string) {
  return sql
    .replaceAll('KEY', 'integer auto_increment primary key')
    .replaceAll('text not null', 'varchar(50) not null')
    .replace(/(\w+)( integer(?: not null)?) references/g, '$1$2, foreign key ($1) references');
}

/** Runs jobs on tables of a test's own, and reads what they then hold. */
export function onTables(project: Project) {
  let names: string[] = [];
  const isPostgres = () => project.shop.dialect === 'postgres';
  const isMysql = () => !isPostgres() && project.shop.dialect !== 'sqlite';
  const dump = async () => {
    const tables: Record<string, string[]> = {};
    for (const name of names) {
      const sql = isPostgres() ? `select t::text as row from ${name} t` : `select * from ${name}`;
      tables[name] = (await project.shop.query(sql)).map((row) => JSON.stringify(row)).sort();
    }
    return tables;
  };
  const preview = (job: Job) => project.client.run(job, { id: project.newId() });
  const approve = async ({ id, awaiting }: RunView) => {
    await project.client.approve(id, { digest: awaiting?.digest ?? '' });
    return project.client.wait(id);
  };
  return {
    dump,
    preview,
    approve,
    /** `KEY` stands for a primary key that the database makes. Returns the dump. */
    async create(sql: string) {
      const drops = names.map((name) => `drop table ${name} ${isPostgres() ? 'cascade' : ''};`).join('');
      names = [...sql.matchAll(/create table (\w+)/g)].map(([, name]) => name ?? '');
      const key = isPostgres() ? 'integer generated always as identity primary key' : 'integer primary key';
      const checks = isMysql() ? 'set foreign_key_checks' : 'pragma foreign_keys';
      const [off, on] = isPostgres() ? ['', ''] : [`${checks} = off;`, `${checks} = on`];
      await project.shop.exec(`${off} ${drops} ${on}`);
      await project.shop.exec(isMysql() ? forMysql(sql) : sql.replaceAll('KEY', key));
      return dump();
    },
    run: async (job: Job) => approve(await preview(job)),
    undo: (id: string, where?: string) => project.client.undo(id, { yes: true, where }),
    column: async (sql: string) => (await project.shop.query(`select ${sql}`)).map((row) => Object.values(row)[0]),
    /** Why each item of the run is in this state. */
    async reasons(id: string, state: 'failed' | 'skipped' | 'conflict') {
      const { items } = await project.client.itemPage(id, { state });
      return Object.fromEntries(items.map(({ key, reason, detail }) => [key, detail ?? reason]));
    },
  };
}
