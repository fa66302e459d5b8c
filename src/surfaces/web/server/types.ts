import type { z } from 'zod';
import type * as plans from '../../schemas/plans.js';
import type * as runs from '../../schemas/runs.js';

export type RunView = z.infer<typeof runs.runViewSchema>;
export type RunPage = z.infer<typeof runs.runPageSchema>;
export type ItemPage = z.infer<typeof runs.itemPageSchema>;
export type Item = ItemPage['items'][number];
export type ItemFilter = z.infer<typeof runs.itemFilterSchema>;
export type RecordShape = NonNullable<ItemPage['records']>;
export type Preview = NonNullable<RunView['preview']>;
export type Journal = z.infer<typeof runs.journalSchema>;
export type JournalPage = z.infer<typeof runs.journalPageSchema>;
export type History = z.infer<typeof runs.historySchema>;
export type Health = z.infer<typeof runs.healthSchema>;
export type Caller = z.infer<typeof runs.callerSchema>;
export type Stats = z.infer<typeof runs.statsSchema>;
export type Connections = z.infer<typeof runs.connectionsSchema>;
export type Table = z.infer<typeof runs.tableSchema>;
export type Upload = z.infer<typeof runs.uploadSchema>;
export type SavedJobs = z.infer<typeof runs.savedJobsSchema>;

export type PlanOutline = z.infer<typeof plans.planOutlineSchema>;
export type PlanPage = z.infer<typeof plans.planPageSchema>;
export type PlanLog = z.infer<typeof plans.planLogSchema>;
export type Step = PlanOutline['steps'][number];
export type FullStep = z.infer<typeof plans.stepViewSchema>;
export type Report = PlanOutline['report'];
export type Choice = Report['choices'][number];
