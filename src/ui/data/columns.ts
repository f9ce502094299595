/** Of the tables that a transform writes, those whose columns are known or declared. */
export interface ColumnsData {
  tables: {
    table: string;
    /** `from` is the column that the description is inherited from. */
    columns: {
      name: string;
      type?: string | undefined;
      description?: string | undefined;
      from?: string | undefined;
    }[];
  }[];
}
