// The process that analyses one version of a project. There it cannot hold the server up, and killing it is sure to
// stop it. Its throwaway engine ends with it, just as it ends with the server.
import { messageOf } from '../../diagnostics/failure.ts';
import { redact } from '../../diagnostics/redact.ts';
import { type Analysed, type AnalysisRequest, analyse } from './analyse.ts';

process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
process.once('message', async (request: AnalysisRequest) => {
  const failed = (cause: unknown): Analysed => ({
    analysis: { state: 'failed', message: redact(messageOf(cause), request.envValues) },
  });
  process.send?.(await analyse(request).catch(failed));
});
