import type { ComponentChildren } from 'preact';
import { useContext, useMemo, useState } from 'preact/hooks';
import { ProjectContext } from '../project.ts';
import { useResource } from '../resources.ts';
import { ActionsContext, type Purpose } from './context.ts';
import { ActionDialog } from './dialog.tsx';

/** Holds the dialog above the views, as the button that opened it often goes away once the action starts. */
export function ActionsProvider({ children }: { children: ComponentChildren }) {
  const project = useContext(ProjectContext);
  const { data } = useResource('actions');
  const [purpose, setPurpose] = useState<Purpose>();
  const actions = useMemo(
    () => (data?.enabled ? { started: data.started, open: setPurpose } : undefined),
    [data],
  );
  return (
    <ActionsContext.Provider value={actions}>
      {children}
      {purpose && project && <ActionDialog purpose={purpose} onClose={() => setPurpose(undefined)} />}
    </ActionsContext.Provider>
  );
}
