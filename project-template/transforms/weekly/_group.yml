schedule: { at: "10:00", days: [saturday] }
schema: transforms
# A gate: this group keeps its own cadence, and asks for a successful run of run_next that it has not used yet.
depends_on:
  - { group: run_next, type: success }
