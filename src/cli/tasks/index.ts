import { DEVELOP } from './develop.ts';
import { OBSERVE } from './observe.ts';
import { REPAIR } from './repair.ts';
import { REVIEW } from './review.ts';
import { SCHEDULE } from './schedule.ts';
import type { Task } from './spec.ts';
import { START } from './start.ts';

/** Every command, in the order of `--help`. */
export const TASKS: Task[] = [START, DEVELOP, REVIEW, SCHEDULE, OBSERVE, REPAIR];
