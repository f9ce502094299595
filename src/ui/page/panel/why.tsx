import { plural } from '../../../diagnostics/words.ts';
import { endedAs } from '../../../explain/reasons.ts';
import type { WhyData } from '../../data/unit.ts';
import { CauseText } from '../parts/cause.tsx';
import { RunLink, UnitLink, When } from '../parts/links.tsx';
import { Prose } from '../parts/messages.tsx';
import { Remedies } from '../parts/remedies.tsx';
import { StatusIcon } from '../parts/status.tsx';
import { useProject } from '../project.ts';
import { describeUnit, unitKey } from '../units.ts';
import { Section } from './sections.tsx';

type Step = WhyData['steps'][number];

/** The answer that `etlcraft why` gives. */
export function Why({ why: { steps, notes, remedies, stepsLeftOut } }: { why: WhyData }) {
  const { history } = useProject().status;
  const isKnown = history === 'some' || history === 'none';
  if (!isKnown) return null;
  return (
    <Section title="Why">
      {steps.length === 0 && <p>It has not been in a run yet.</p>}
      <ol class="steps">
        {steps.map((step, index) => (
          <li key={`${step.run} ${unitKey(step.unit)}`} class={step.status}>
            <StatusIcon status={step.status} />
            <StepText step={step} isOwn={index === 0} />
            {stepsLeftOut > 0 && index === steps.length - 2 && (
              <p class="muted">… through {plural(stepsLeftOut, 'more step')}</p>
            )}
          </li>
        ))}
      </ol>
      {notes.map((note) => (
        <p key={note}>
          <Prose text={note} />
        </p>
      ))}
      <Remedies remedies={remedies} />
    </Section>
  );
}

function StepText({ step, isOwn }: { step: Step; isOwn: boolean }) {
  const { unit, status, run, at } = step;
  return (
    <>
      <p>
        <strong>{isOwn ? describeUnit(unit) : <UnitLink unit={unit} />}</strong> {endedAs(status)} in{' '}
        <RunLink run={run} />
        {isOwn && (
          <span class="muted">
            , <When at={at} />
          </span>
        )}
      </p>
      <CauseText cause={step} status={status} />
    </>
  );
}
