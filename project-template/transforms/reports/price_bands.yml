description: Prices change rarely, so once a week is enough.
schedule: { at: "07:00", days: [saturday] }
