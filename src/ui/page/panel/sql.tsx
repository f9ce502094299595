import { useMemo, useState } from 'preact/hooks';
import { colouredLines } from '../../../sql/text/colours.ts';

/** A longer script is shown in full only on request, and without colours. */
const LONGEST_COLOURED = 50_000;

export function Sql({
  file,
  sql,
  faultyLine,
}: {
  file: string;
  sql: string;
  faultyLine: number | undefined;
}) {
  const [showsAll, setShowsAll] = useState(false);
  const lines = useMemo(() => colouredLines(sql.slice(0, LONGEST_COLOURED).trimEnd()), [sql]);
  return (
    <figure class="sql">
      <figcaption class="place">{file}</figcaption>
      <pre>
        {showsAll ? (
          sql
        ) : (
          <code>
            {lines.map((tokens, index) => (
              <span key={index} class={index + 1 === faultyLine ? 'row faulty' : 'row'}>
                {tokens.map(({ text, kind }, at) =>
                  kind ? (
                    <span key={at} class={kind}>
                      {text}
                    </span>
                  ) : (
                    text
                  ),
                )}
                {'\n'}
              </span>
            ))}
          </code>
        )}
      </pre>
      {sql.length > LONGEST_COLOURED && !showsAll && (
        <button type="button" class="plain" onClick={() => setShowsAll(true)}>
          Show the rest
        </button>
      )}
    </figure>
  );
}
