/** How long the throwaway engine may take over one statement while columns are traced. */
export const STATEMENT_LIMIT_MS = 10_000;
