import type { WhyData } from '../../data/unit.ts';
import { Command } from './command.tsx';

export function Remedies({ remedies }: Pick<WhyData, 'remedies'>) {
  return (
    <>
      {remedies.map(({ advice, commands }) => (
        <div key={advice + commands[0]?.words} class="remedy">
          <p class="muted">{advice}:</p>
          {commands.map(({ words, action }) => (
            <Command key={words} words={words} action={action} />
          ))}
        </div>
      ))}
    </>
  );
}
