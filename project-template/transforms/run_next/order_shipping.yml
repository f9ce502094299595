description: One row per shipped order line.
tags: [finance]
# These run before the commit. If one fails, the previous table stays.
tests:
  - unique: [order_number, item]
  - not_null: [name]
