/** A seed that cannot be read, or could be read in more than one way. */
export class SeedProblem extends Error {
  readonly help: string;
  readonly line: number | undefined;

  constructor(message: string, help: string, line?: number) {
    super(message);
    this.help = help;
    this.line = line;
  }
}

/** Such as "put `options: {skip: 1}` in seeds/zips.yml". */
export function putInYaml(file: string, yaml: string): string {
  return `put \`${yaml}\` in ${file.replace(/\.[^./]*$/, '')}.yml`;
}

export function typeYaml(column: string, type: string): string {
  return `columns: {${/^\w+$/.test(column) ? column : JSON.stringify(column)}: ${type}}`;
}
