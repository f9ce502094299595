import { Failure } from '../../../diagnostics/failure.ts';
import type { Grant } from '../../../manifest/types.ts';
import { type Env, hasOtherExpression, withEnv } from '../../../template/index.ts';
import type { GrantsYaml } from '../config.ts';
import { asList, type Path, type YamlFile } from '../yaml/file.ts';

/** The grants of a transform, a folder or a target. Undefined if it states none, and so inherits them. */
export function readGrants(
  yaml: YamlFile<unknown>,
  path: Path,
  typed: GrantsYaml | undefined,
  env: Env,
): Grant[] | undefined {
  if (!typed) return undefined;
  return Object.entries(typed).flatMap(([privilege, roles]) =>
    asList(roles).flatMap((written, index) => {
      const at = [...path, privilege, index];
      const role = readRole(yaml, at, written, env);
      return role ? { privilege, role, place: yaml.place(at) } : [];
    }),
  );
}

/** One that `env` leaves empty is no role, so that a target can do without it. */
function readRole(yaml: YamlFile<unknown>, path: Path, written: string, env: Env): string | undefined {
  if (hasOtherExpression(written))
    return yaml.report(
      path,
      'only `env` can be used here',
      'Write {{ env "NAME" }} or {{ env "NAME" "default" }}.',
    );
  try {
    const role = withEnv(written, env).trim();
    const isList = role.includes(',') && !role.endsWith('"');
    if (!isList && !/\p{Cc}/u.test(role)) return role;
    return yaml.report(
      path,
      `\`${written}\` is not the name of a role`,
      'Several roles go in a list: [bi, finance].',
    );
  } catch (cause) {
    if (!(cause instanceof Failure)) throw cause;
    return yaml.report(path, cause.message, cause.help ?? '');
  }
}
