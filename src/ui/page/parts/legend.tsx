/** Says what each style of line means. */
export function Legend({ meanings }: { meanings: [style: string, meaning: string][] }) {
  return (
    <ul class="legend" aria-label="Legend">
      {meanings.map(([style, meaning]) => (
        <li key={style}>
          <svg width="34" height="12" aria-hidden="true">
            <path class={`line ${style}`} d="M0 6H34" />
          </svg>
          {meaning}
        </li>
      ))}
    </ul>
  );
}
